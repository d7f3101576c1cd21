"""Words, tables and figures, drawn from the record. Nothing here refits."""
