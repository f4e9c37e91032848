# Each record has a lock of its own, which dies with its process. Snakemake's would outlive a kill.
nolock: true
rerun-incomplete: true
keep-going: true
# Settings and code are in the receipts' names, so file times are all that is left to compare.
rerun-triggers: [mtime]
scheduler: greedy
