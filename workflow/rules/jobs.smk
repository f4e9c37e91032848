# Each of these jobs makes a record. Its output is the receipt that points at that record.

JOB = "{kind}/{dataset}/{method}.{seed}.{name}"
RECEIPT, LOG = f"{PRESET}/receipts/{JOB}.json", f"{PRESET}/logs/{JOB}.log"
# If the job dies before it can say why, the second command writes that down.
RUN = "{params.job} --log {log:q} --threads {threads} || {params.job} --log {log:q} --died $?"
RESOURCES = {"mem_mb": demands.memory_mb, "runtime": demands.minutes, "gpu": demands.gpus}
RESOURCES["nodes"] = 1  # or SLURM may spread a job's GPUs over several
# Snakemake 9 took a function for `priority` only in its later releases.
IN_TURN = demands.priority if hasattr(type(rules.all.rule), "expand_priority") else 0


rule prepare:
    """Find or download a dataset, and write it as the arrays that training reads."""
    input: dag.receipts_of()
    output: RECEIPT
    wildcard_constraints: kind="dataset"
    log: LOG
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "dataset: {wildcards.dataset}"
    shell: RUN


rule search:
    """Choose a method's settings on a validation split of the training set."""
    input: dag.receipts_of("dataset")
    output: RECEIPT
    wildcard_constraints: kind="search"
    log: LOG
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "search: {wildcards.dataset}, {wildcards.method}"
    shell: RUN


rule train:
    """Train one method with one seed, and score the test set."""
    input: dag.receipts_of("dataset", "search")
    output: RECEIPT
    wildcard_constraints: kind="run"
    log: LOG
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "run: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"
    shell: RUN


rule track:
    """Compare the sampled threshold with the true one during a run: Figure 5, and at each rate."""
    input: dag.receipts_of("dataset", "run")
    output: RECEIPT
    wildcard_constraints: kind="tracking|trained_tracking|rate_tracking"
    log: LOG
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "{wildcards.kind}: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"
    shell: RUN


rule bias:
    """Work out the sampled threshold's bias for each batch size, on a trained network."""
    input: dag.receipts_of("dataset", "run")
    output: RECEIPT
    wildcard_constraints: kind="bias"
    log: LOG
    params: job=dag.job_command
    threads: demands.threads
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "bias: {wildcards.dataset}"
    shell: RUN


rule time:
    """Time the methods of one table in turns. It claims every core, so as to run alone."""
    input: dag.receipts_of("dataset")
    output: RECEIPT
    wildcard_constraints: kind="timing|batch_timing"
    log: LOG
    params: job=dag.job_command
    threads: demands.cores
    priority: IN_TURN
    resources: **RESOURCES
    conda: CONDA
    message: "{wildcards.kind}: {wildcards.dataset}"
    shell: RUN
