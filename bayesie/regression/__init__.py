"""Array kernels. They know nothing of data frames, designs or reports."""
