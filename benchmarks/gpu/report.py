"""What the check of a GPU found, as text."""

from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.gpu.pace import NOT_LAZY, PLAIN
from data import DATASETS
from workflow.methods import METHODS

_STEPS = {PLAIN: "The plain loop", NOT_LAZY: "DeepTopPush, not lazy"}
_GRAPHS = {True: "replayed", False: "not replayed", None: "needs a GPU"}
#: How many times faster than the plain loop DeepTopPush is meant to be on a GPU.
AIMS = {"fashion_mnist": 10, "cifar100": 3}


def as_text(found: dict[str, Any]) -> str:
    sections = [f"{found['device']}, torch {found['torch']}", _checks(found["checks"])]
    if found["paces"]:
        sections += [_paces(found["paces"], found["is_gpu"]), _hours(found["paper"])]
    failed = sum(bool(check["problem"]) for check in found["checks"])
    warned = sum(bool(check["warnings"]) for check in found["checks"])
    sections.append(f"Of {len(found['checks'])} checks, {failed} failed and {warned} warned.")
    return "\n\n".join(filter(None, sections))


def _checks(checks: list[dict[str, Any]]) -> str:
    header = ["Network", "Method", "From the CPU", "Resumed", "CUDA graph", "Result"]
    rows = [
        [
            DATASETS[check["network"]].label,
            METHODS[check["method"]].label if check["method"] else "",
            *(_number(check[key], ".0e") for key in ("from_cpu", "resumed")),
            _GRAPHS[check["graph_replayed"]] if check["resumed"] is not None else "",
            "; ".join([check["problem"] or "ok", *check["warnings"]]),
        ]
        for check in checks
    ]
    title = "How far the weights end from the plain step's on the CPU, as a share of their change"
    return _table(title, header, rows)


def _paces(paces: list[dict[str, Any]], is_gpu: bool) -> str:
    setups = list(dict.fromkeys((pace["precision"], pace["jobs"]) for pace in paces))
    header = ["Network", "Step", *(_setup(*setup) for setup in setups)]
    header += ["The paper's P100", "Against plain", "MB a job"]
    rows = []
    for network, step in dict.fromkeys((pace["network"], pace["step"]) for pace in paces):
        own = [pace for pace in paces if (pace["network"], pace["step"]) == (network, step)]
        seconds = {(pace["precision"], pace["jobs"]): pace["seconds_per_epoch"] for pace in own}
        aim = AIMS.get(network) if is_gpu and step == "deeptoppush" else None
        rows.append(
            [
                DATASETS[network].label,
                _STEPS.get(step) or METHODS[step].label,
                *(_number(seconds.get(setup), ".2f") for setup in setups),
                _number(own[0]["papers_seconds_per_epoch"], ".1f"),
                f"{own[0]['speedup_over_plain']:.1f}x" + (f" (aim: {aim}x)" if aim else ""),
                f"{max(pace['memory_mb'] for pace in own):,.0f}",
            ]
        )
    memory = "without its dataset and CUDA's context" if is_gpu else "its process's peak so far"
    title = f"Seconds per epoch, over all of the jobs. A job's memory is {memory}"
    return _table(title, header, rows)


def _hours(paper: dict[str, Any]) -> str:
    hours = [
        f"  {_setup(e['precision'], e['jobs'])}: {e['hours']:,.1f} hours" for e in paper["times"]
    ]
    left_out = f"Not counted: {', '.join(paper['left_out'])}, and the scoring of test sets."
    return "\n".join(["The training of the preset `paper` would take", *hours, left_out])


def _setup(precision: str, jobs: int) -> str:
    return f"{precision}, {jobs} job{'s' * (jobs > 1)}"


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join([title, *("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)])
