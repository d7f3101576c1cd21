"""One table of the study file for each design. Each turns its settings into findings."""
