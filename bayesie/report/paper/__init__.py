"""Tables for a journal: one model of them, written as LaTeX, Excel and Word."""
