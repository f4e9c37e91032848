# Each of these jobs makes a record. Its output is the receipt that points at that record.

JOB = "{kind}/{dataset}/{method}.{seed}.{name}"
# Snakemake 9 took a function for `priority` only in its later releases.
IN_TURN = demands.priority if hasattr(type(rules.all.rule), "expand_priority") else 0


rule prepare:
    """Find or download a dataset, and write it as the arrays that training reads."""
    input: dag.receipts_of()
    output: f"{PRESET}/receipts/{JOB}.json"
    wildcard_constraints: kind="dataset"
    log: f"{PRESET}/logs/{JOB}.log"
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    # Without `nodes`, SLURM may spread a job's GPUs over several.
    resources: mem_mb=demands.memory_mb, runtime=demands.minutes, gpu=demands.gpus, nodes=1
    conda: CONDA
    message: "dataset: {wildcards.dataset}"
    # If the job dies before it can say why, the second command writes that down.
    shell: "{params.job} --log {log:q} --threads {threads} || {params.job} --log {log:q} --died $?"


use rule prepare as search with:
    """Choose a method's settings on a validation split of the training set."""
    input: dag.receipts_of("dataset")
    wildcard_constraints: kind="search"
    message: "search: {wildcards.dataset}, {wildcards.method}"


use rule prepare as train with:
    """Train one method with one seed, and score the test set."""
    input: dag.receipts_of("dataset", "search")
    wildcard_constraints: kind="run"
    message: "run: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"


use rule prepare as track with:
    """Compare the sampled threshold with the true one during a run: Figure 5, and at each rate."""
    input: dag.receipts_of("dataset", "run")
    wildcard_constraints: kind="tracking|trained_tracking|rate_tracking"
    message: "{wildcards.kind}: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"


use rule prepare as bias with:
    """Work out the sampled threshold's bias for each batch size, on a trained network."""
    input: dag.receipts_of("dataset", "run")
    wildcard_constraints: kind="bias"
    message: "bias: {wildcards.dataset}"


use rule prepare as time with:
    """Time the methods of one table in turns. It claims every core, so as to run alone."""
    input: dag.receipts_of("dataset")
    wildcard_constraints: kind="timing|batch_timing"
    threads: demands.cores
    message: "{wildcards.kind}: {wildcards.dataset}"
