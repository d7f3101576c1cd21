"""One table of the study file for each design. Each turns its settings into calls that a script could make."""
