"""The reproduction of DeepTopPush: prepare datasets > train > tables, figures and a report.

    ./run snakemake --cores all --config preset=smoke

docs/running.md lists the presets and the settings.
"""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)

from workflow.planning.dag import Dag

dag = Dag(workflow, config)
PRESET = f"{dag.root}/{{preset}}"  # the folder of a preset's outputs
CONDA = f"{workflow.basedir}/envs/main.yaml"


wildcard_constraints:
    preset=r"[^/]+",
    dataset=r"[^/]+",
    method=r"[^/]+",
    seed=r"\d+",
    name=r"[^/.]+",


rule all:
    input:
        dag.everything,
    default_target: True
    localrule: True
    message:
        "Every table and figure, and the report"


include: "workflow/rules/jobs.smk"
include: "workflow/rules/outputs.smk"


onstart:
    dag.start()


onsuccess:
    dag.finish()
