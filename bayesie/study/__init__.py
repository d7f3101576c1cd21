"""The study file, running it, and the saved record."""
