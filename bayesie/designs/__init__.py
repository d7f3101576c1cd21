"""Research designs. Each returns `Evidence`, and none imports another."""
