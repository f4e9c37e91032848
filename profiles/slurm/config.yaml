# ./run snakemake --profile profiles/slurm. It adds to profiles/default; see docs/running.md.
executor: slurm
jobs: 100
local-cores: 1
# A shared file system may show a job's files late on the login node.
latency-wait: 60
# A timing is only worth having if nothing else runs on its node.
set-resources:
  time:
    slurm_extra: "'--exclusive'"
