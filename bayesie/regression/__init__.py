"""The one least-squares and robust-variance routine, and the model fitting that designs share."""
