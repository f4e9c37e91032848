# A table, a figure or the report, each from records alone.

from figures import SUFFIXES

FILES = {
    folder: [f"{PRESET}/{{folder,{folder}}}/{{name}}.{suffix}" for suffix in suffixes]
    for folder, suffixes in SUFFIXES.items()
}


localrules:
    table,
    figure,
    report,


rule table:
    input:
        unpack(dag.output_inputs),
    output:
        FILES["tables"],
    log:
        f"{PRESET}/logs/{{folder}}/{{name}}.log",
    params:
        python=dag.python,
    priority: 10**9  # it takes a moment, so it need not wait for other datasets' runs
    resources:
        mem_mb=2000,
        runtime=10,
    conda:
        CONDA
    message:
        "{output}"
    shell:
        "{params.python} -m workflow.draw {input.order:q} 2>&1 | tee {log:q} >&2"


use rule table as figure with:
    output:
        FILES["figures"],


use rule table as report with:
    output:
        f"{PRESET}/report.html",
    log:
        f"{PRESET}/logs/report.log",
