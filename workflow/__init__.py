"""The DAG: planning, which needs only what Snakemake brings, and the jobs that it runs."""
