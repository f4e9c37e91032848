"""Imports go one way, and the light parts stay light."""

import ast
import subprocess
import sys

import pytest

from workflow.identity import ROOT

MAY_IMPORT = {
    "dtp": set(),
    "data": {"dtp"},
    "figures": {"dtp"},
    "baselines": {"dtp"},
    "envs": {"dtp"},
    "workflow": {"dtp", "data", "figures", "baselines", "envs"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_go_one_way(package):
    forbidden = {*MAY_IMPORT, "benchmarks"} - {package, *MAY_IMPORT[package]}
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            assert not forbidden & {name.split(".")[0] for name in names}, path


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("workflow.planning.hooks", "numpy torch pandas"),
        (
            "dtp.metrics dtp.sampling dtp.records.records workflow.draw figures.plots.roc",
            "torch tensorflow",
        ),
        (
            "workflow.train workflow.measure.arrays benchmarks.__main__ data.cifar100",
            "snakemake tensorflow requests highspy yaml",
        ),
        ("workflow.job workflow.accept", "torch yaml"),
    ],
)
def test_light_parts_stay_light(modules, absent):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))"
    code = f"{blocked}; import {', '.join(modules.split())}"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
