"""Who benefits, and whom to treat: trees, forests, group effects and targeting."""
