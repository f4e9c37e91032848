# Each of these makes the records that its order asks for; see workflow/planning/orders.py.

from workflow.planning.command import HAS_JOB_PRIORITIES
from workflow.planning.orders import ORDER
from workflow.planning.rule_inputs import KINDS, ordered


rule prepare:
    """Find or download a dataset, and write it as the arrays that training reads."""
    input: ordered("needs"), order=f"{ORDER}/order.json"
    output: touch(f"{ORDER}/done")
    wildcard_constraints: kind="|".join(KINDS["prepare"])
    log: f"{PRESET}/logs/{{kind}}/{{dataset}}/{{method}}.{{seed}}.{{name}}.{{command}}.log"
    params: seeds=ordered("seeds"), job=lambda _: inputs.python("workflow.job")
    threads: ordered("threads")
    priority: ordered("priority") if HAS_JOB_PRIORITIES else 0
    # Without `nodes`, SLURM may spread a job's GPUs over several.
    resources: mem_mb=ordered("mem_mb"), runtime=ordered("runtime"), gpu=ordered("gpu"), nodes=1
    conda: CONDA
    message: "dataset: {wildcards.dataset}"
    # If the job dies before it can say why, the second command writes that down.
    shell: 'set -- {input.order:q} {log:q} {threads}; {params.job} "$@" || {params.job} "$@" $?'


use rule prepare as search with:
    """Choose a method's settings on a validation split of the training set."""
    wildcard_constraints: kind="|".join(KINDS["search"])
    message: "search: {wildcards.dataset}, {wildcards.method}"


use rule prepare as train with:
    """Train one method with one or several seeds, and score the test set."""
    wildcard_constraints: kind="|".join(KINDS["train"])
    message: "run: {wildcards.dataset}, {wildcards.method}, seed {params.seeds}"


use rule prepare as track with:
    """Compare the sampled threshold with the true one during a run: Figure 5, and at each rate."""
    wildcard_constraints: kind="|".join(KINDS["track"])
    message: "{wildcards.kind}: {wildcards.dataset}, {wildcards.method}, seed {wildcards.seed}"


use rule prepare as bias with:
    """Work out the sampled threshold's bias for each batch size, on a trained network."""
    wildcard_constraints: kind="|".join(KINDS["bias"])
    message: "bias: {wildcards.dataset}"


use rule prepare as time with:
    """Time the methods of one table in turns. It claims every core, so as to run alone."""
    wildcard_constraints: kind="|".join(KINDS["time"])
    message: "{wildcards.kind}: {wildcards.dataset}"
