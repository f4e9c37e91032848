# Tables, figures and the report, each drawn from records alone.

DRAW = "{params.draw} 2>&1 | tee {log:q} >&2"


rule table:
    """Draw a table, as CSV, Markdown and LaTeX."""
    input: dag.receipts_to_draw
    output: files("tables", shown="csv")
    log: f"{PRESET}/logs/{{folder}}/{{name}}.log"
    params: draw=dag.draw_command, caption=caption
    priority: 10**9  # it takes a moment, so it need not wait for other datasets' runs
    localrule: True
    conda: CONDA
    message: "{output}"
    shell: DRAW


rule figure:
    """Draw a figure, as PDF and PNG, with the plotted numbers as CSV."""
    input: dag.receipts_to_draw
    output: files("figures", shown="png")
    log: f"{PRESET}/logs/{{folder}}/{{name}}.log"
    params: draw=dag.draw_command, caption=caption
    priority: 10**9
    localrule: True
    conda: CONDA
    message: "{output}"
    shell: DRAW


rule report_page:
    """Draw the report."""
    input: dag.receipts_to_draw
    output: f"{PRESET}/report.html"
    log: f"{PRESET}/logs/report.log"
    params: draw=dag.draw_command
    priority: 10**9
    localrule: True
    conda: CONDA
    message: "{output}"
    shell: DRAW
