"""The report: one page with the verdicts, the tables and the figures."""
