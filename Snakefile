"""The reproduction of DeepTopPush: prepare datasets > train > tables, figures and a report.

    ./run snakemake --cores all --config preset=smoke

docs/running.md shows how to use it, and docs/maintaining.md explains the rules.
"""

import atexit
import sys

from snakemake.utils import min_version

min_version("9.11")
sys.path.insert(0, workflow.basedir)

from workflow.planning import hooks
from workflow.planning.rule_inputs import RuleInputs

inputs = RuleInputs(workflow, config)
atexit.register(hooks.after_dry_run, inputs)
PRESET = f"{inputs.root}/{{preset}}"  # the folder of a preset's outputs
CONDA = f"{workflow.basedir}/envs/main.yaml"


rule all:
    """Every table and figure, and the report."""
    input: lambda _: inputs.outputs("tables", "figures", "")
    default_target: True
    message: "Every table and figure, and the report"


rule tables:
    """Every table."""
    input: lambda _: inputs.outputs("tables")


rule figures:
    """Every figure."""
    input: lambda _: inputs.outputs("figures")


rule report:
    """The report: one page with the verdicts, the tables and the figures."""
    input: lambda _: inputs.outputs("")


rule download:
    """Fetch the datasets' files and train nothing, for a cluster whose nodes have no internet."""
    log: f"{inputs.root}/{inputs.preset}/logs/download.log"
    params: fetch=inputs.download_command
    localrule: True
    conda: CONDA
    message: "The files of every dataset"
    shell: "{params.fetch} 2>&1 | tee {log:q} >&2"


include: "workflow/rules/common.smk"
include: "workflow/rules/jobs.smk"
include: "workflow/rules/outputs.smk"


onstart: hooks.start(inputs)
onsuccess: hooks.finish(inputs)
onerror: hooks.finish(inputs)
