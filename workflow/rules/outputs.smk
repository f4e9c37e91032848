# Tables, figures and the report, each drawn from records alone.

from workflow.planning.rule_inputs import DRAWING


rule report_page:
    """Draw the report."""
    input: inputs.of_output
    output: f"{PRESET}/report.html"
    log: f"{PRESET}/logs/report.log"
    params:
        draw=lambda w: inputs.draw_command(w.preset, w.get("name", "report")),
        caption=caption,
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


use rule report_page as draw with:
    """Draw several tables and figures in one process."""
    input: lambda w: inputs.drawings[int(w.number)][0]
    output: touch(DRAWING)
    log: f"{inputs.root}/{inputs.preset}/logs/drawing.{{number}}.{{command}}.log"
    params:
        draw=lambda w: inputs.draw_command(inputs.preset, *inputs.drawings[int(w.number)][1]),
        caption=lambda w: ", ".join(inputs.drawings[int(w.number)][1]),
    localrule: True
    message: "draw: {params.caption}"
