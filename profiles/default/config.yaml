# Each record has a lock of its own, which dies with its process. Snakemake's would outlive a kill.
nolock: true
rerun-incomplete: true
keep-going: true
# Planning compares settings and code, and tells Snakemake through file times what is out of date.
rerun-triggers: [mtime]
scheduler: greedy
