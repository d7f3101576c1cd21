"""What every layer shares: an effect's units, evidence about it, and distributions over it."""
