"""usage: expect_runs.py RUNS.csv METHOD...   Fails unless each method has a measured run."""

import csv
import sys
from pathlib import Path

table, *methods = sys.argv[1:]
with Path(table).open(encoding="utf-8", newline="") as rows:
    measured = {row["method"] for row in csv.DictReader(rows) if row["tpr_at_top"]}
if missing := sorted(set(methods) - measured):
    sys.exit(f"{table} has no measured run of {', '.join(missing)}")
