# Tables, figures and the report, each drawn from records alone.

rule report_page:
    """Draw the report."""
    input: dag.receipts_to_draw
    output: f"{PRESET}/report.html"
    log: f"{PRESET}/logs/report.log"
    params: draw=dag.draw_command, caption=caption
    priority: 10**9  # it takes a moment, so it need not wait for other datasets' runs
    localrule: True
    conda: CONDA
    message: "{output}"
    shell: "{params.draw} 2>&1 | tee {log:q} >&2"


# Snakemake does not pass `localrule` on to a rule that is made from another.
use rule report_page as table with:
    """Draw a table, as CSV, Markdown and LaTeX."""
    output: files("tables", shown="csv")
    log: f"{PRESET}/logs/{{folder}}/{{name}}.log"
    localrule: True


use rule report_page as figure with:
    """Draw a figure, as PDF and PNG, with the plotted numbers as CSV."""
    output: files("figures", shown="png")
    log: f"{PRESET}/logs/{{folder}}/{{name}}.log"
    localrule: True
