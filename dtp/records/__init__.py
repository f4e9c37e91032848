"""What the benchmark stores, and how to read it back."""
