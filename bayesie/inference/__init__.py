"""Updating a prior with evidence: the exact engine, and the Stan toolchain and sampler."""
