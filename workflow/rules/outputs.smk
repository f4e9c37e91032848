# A table, a figure or the report, each from records alone. The first input is its order.

from figures import SUFFIXES


def files(folder):
    stem = dag.root + "/{preset}/{folder," + folder + "}/{name}"
    return [f"{stem}.{suffix}" for suffix in SUFFIXES[folder]]


localrules:
    table,
    figure,
    report,


rule table:
    input:
        dag.output_inputs,
    output:
        files("tables"),
    log:
        dag.root + "/{preset}/logs/{folder}/{name}.log",
    params:
        python=dag.python,
    priority: 10**9  # it takes a moment, so it need not wait for other datasets' runs
    resources:
        mem_mb=2000,
        runtime=10,
    conda:
        CONDA
    message:
        "{output[0]}"
    shell:
        "{params.python} -m workflow.draw {input[0]:q} 2>&1 | tee {log:q} >&2"


use rule table as figure with:
    output:
        files("figures"),


use rule table as report with:
    output:
        dag.root + "/{preset}/report.html",
    log:
        dag.root + "/{preset}/logs/report.log",
