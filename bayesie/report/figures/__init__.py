"""Exhibits drawn with Matplotlib, on a sheet that is narrow enough for a phone."""
