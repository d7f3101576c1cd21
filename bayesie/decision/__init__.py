"""From posterior to decision: cost-effectiveness, robustness, the value of information, planning."""
