"""Joining evidence, priors, thresholds and prices on their targets, and the record of what results."""
