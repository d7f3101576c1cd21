"""Long-term effects from short-term surrogates (Athey, Chetty, Imbens and Kang, NBER working paper 26463)."""
