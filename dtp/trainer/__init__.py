"""The trainer of the benchmark and of `dtp fit`."""
