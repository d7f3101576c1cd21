"""Randomised trials: their rounds, interactions and families, and what a referee asks of them."""
