"""Instrumental variables, and the effect on those whom a trial's offer makes take part."""
