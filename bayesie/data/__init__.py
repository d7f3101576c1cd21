"""Reading files as people save them, and choosing and validating their rows."""
