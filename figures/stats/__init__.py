"""Metrics of runs, and intervals over seeds and test rows."""
