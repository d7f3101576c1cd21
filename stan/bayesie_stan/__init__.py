"""The Stan programs of bayesie, shipped as package data."""
