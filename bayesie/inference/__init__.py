"""Updating a prior with evidence, exactly or in Stan."""
