"""What several designs are built from: a trial's regression, checks, scales and sensitivity."""
