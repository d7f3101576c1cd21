"""All that touches Stan: its toolchain, the sampler, and each model's data."""
