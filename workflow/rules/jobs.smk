# Each of these jobs writes a receipt, whatever happens; see workflow/receipts.py.

NAME = "{kind}/{dataset}/{method}.{seed}.{name}"
JOB = "{params.python} -m workflow.job {params.job:q} --log {log:q}"
# Snakemake 9 took a function for `priority` only in its later releases.
IN_TURN = dag.priority if hasattr(type(rules.all.rule), "expand_priority") else 0


rule train:
    """Train a run, search for its settings, or probe it."""
    input:
        dag.needs,
    output:
        f"{PRESET}/receipts/{NAME}.json",
    log:
        f"{PRESET}/logs/{NAME}.log",
    wildcard_constraints:
        kind="run|search|tracking|bias",
    params:
        python=dag.python,
        job=dag.job,
        threads=lambda wildcards, threads: 1 if "timing" in wildcards.kind else threads,
    threads: dag.threads
    priority: IN_TURN
    resources:
        mem_mb=dag.memory_mb,
        runtime=dag.minutes,
        gpu=dag.gpus,
    conda:
        CONDA
    message:
        "{wildcards.kind}: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"
    shell:
        f"{JOB} --threads {{params.threads}} || {JOB} --died $?"


use rule train as prepare with:
    wildcard_constraints:
        kind="dataset",
    message:
        "dataset: {wildcards.dataset}"


# It claims every core so as to run alone, and uses one, as a run does.
use rule train as time with:
    wildcard_constraints:
        kind="timing|batch_timing",
    threads: dag.cores
