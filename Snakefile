"""The reproduction of DeepTopPush: prepare datasets > train > tables, figures and a report.

    ./run snakemake --cores all --config preset=smoke

docs/running.md lists the presets and the settings, and docs/architecture.md explains the rules.
"""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)

from workflow.planning.dag import Dag
from workflow.planning.hooks import Hooks
from workflow.planning.demands import Demands

dag = Dag(workflow, config)
demands = Demands(dag)
hooks = Hooks(dag, demands)
PRESET = f"{dag.root}/{{preset}}"  # the folder of a preset's outputs
CONDA = f"{workflow.basedir}/envs/main.yaml"


wildcard_constraints:
    preset=r"[^/]+",
    dataset=r"[^/]+",
    method=r"[^/]+",
    seed=r"\d+",
    name=r"[^/.]+",


rule all:
    """Every table and figure, and the report."""
    input: dag.targets("tables", "figures", "")
    default_target: True
    message: "Every table and figure, and the report"


rule tables:
    """Every table."""
    input: dag.targets("tables")


rule figures:
    """Every figure."""
    input: dag.targets("figures")


rule report:
    """The report: one page with the verdicts, the tables and the figures."""
    input: dag.targets("")


rule download:
    """Fetch the datasets' files and train nothing, for a cluster whose nodes have no internet."""
    log: f"{dag.root}/{dag.preset}/logs/download.log"
    params: fetch=dag.download_command
    localrule: True
    conda: CONDA
    message: "The files of every dataset"
    shell: "{params.fetch} 2>&1 | tee {log:q} >&2"


include: "workflow/rules/common.smk"
include: "workflow/rules/jobs.smk"
include: "workflow/rules/outputs.smk"


onstart:
    hooks.start()


onsuccess:
    hooks.finish()


onerror:
    hooks.finish()
