"""Means, intervals and tests: over seeds, test rows, timed rounds and probes."""
