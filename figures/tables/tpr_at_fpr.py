"""The paper's Table 3, and its ImageNet result: each method's tpr over its seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figures import paper
from figures.render import notes, wording
from figures.render.section import Bold, Section
from figures.render.table import Table
from figures.render.wording import percent
from figures.results import Entry, Results
from figures.stats import scores
from figures.stats.intervals import mean_of
from figures.stats.scores import Level, Seeds, level_column, level_name

_NOT_SETTINGS = ("dataset", "method", "seed", "tau")
_IMAGENET = {
    "baseline": "is the control: the same new layer, trained with cross-entropy",
    "pretrained": "is the network's own classifier: the sum of its turtle probabilities",
}
_REMARK = (
    "Percent, on the test set: mean ± standard deviation over the seeds, the best mean in bold. "
    '"At the top" is above the second-highest negative. Partial AUC is the mean tpr over the FPRs '
    "up to 1%. The ensemble is the one model that averages the scores of a method's seeds."
)
_PAPER_REMARK = " The paper's values are over ten seeds, or from one run where they have no ±."


def make(results: Results, stem: Path) -> None:
    as_table(results).write(results, stem)


def as_table(results: Results) -> Table:
    rows, sections = [], []
    for dataset in results.datasets_in(results.of("run")):
        entries = results.of("run", dataset)
        groups = scores.by_method(results, entries)
        found = _rows(results, dataset, groups)
        sections.append(_section(results, dataset, groups, found))
        sections += _beyond_the_paper(results, dataset, groups, found)
        rows += found
    remark = _REMARK + _PAPER_REMARK * any("Paper" in section.header for section in sections)
    columns = ("dataset", "method", "seeds", "status")
    return Table("True positive rate at low FPR", sections, [remark], rows, columns)


def _rows(results: Results, dataset: str, groups: list[Seeds]) -> list[dict[str, Any]]:
    entries = results.of("run", dataset)
    comparable = not paper.why_not_comparable(results, dataset, entries)
    rows: list[dict[str, Any]] = [
        {"dataset": dataset, "method": seeds.method, "seeds": len(seeds.healthy)}
        for seeds in groups
    ]
    for level in scores.levels(results, results.of("run")):
        key = level_column(level)
        reported = paper.TPR.get((dataset, level), {}) if comparable else {}
        for row, seeds in zip(rows, groups, strict=True):
            row[f"{key}_mean"], row[f"{key}_std"] = scores.mean_and_std(seeds.tprs(level))
            if level in scores.PAPER_LEVELS:
                theirs = paper.reported(dataset, level, seeds.method) if comparable else None
                row[f"paper_{key}_mean"] = theirs and theirs.mean
                row[f"paper_{key}_std"] = theirs and theirs.std
            if results.preset == "improved" and reported:
                row |= _against_paper(seeds, level, max(r.mean for r in reported.values()))
    varying = _varying_settings(entries)
    for row, seeds in zip(rows, groups, strict=True):
        row["auc_mean"], row["auc_std"] = scores.mean_and_std([*map(scores.auc, seeds.healthy)])
        row |= {
            "diverged_or_collapsed": len(seeds.broken),
            **notes.outcome(seeds.entries),
            "source": notes.source(seeds.entries),
            "settings": _own_settings(seeds, varying, entries),
            "differences": "; ".join(notes.differences(seeds.entries)),
            **_further_metrics(results, seeds),
        }
    return rows


def _further_metrics(results: Results, seeds: Seeds) -> dict[str, float | None]:
    row = seeds.summary(scores.further_levels(results))
    for level in scores.PAPER_LEVELS:
        tpr = None if seeds.ensemble is None else scores.tpr(seeds.ensemble, level)
        row[f"ensemble_{level_column(level)}"] = tpr
    return row


def _against_paper(seeds: Seeds, level: Level, best: float) -> dict[str, Any]:
    key = level_column(level)
    values = seeds.tprs(level)
    low = high = None
    if len(values) > 1:
        low, high = mean_of(values, limits=(0, 1)).interval(0.95)
    beats = low is not None and low > best and not seeds.broken
    return {f"{key}_low": low, f"{key}_high": high, f"{key}_beats_paper": beats}


def _varying_settings(entries: Sequence[Entry]) -> list[str]:
    """The settings that several methods have, with different values."""
    values: dict[str, set[str]] = {}
    for entry in entries:
        if entry.facts.get("timings"):
            for key, value in entry.facts["settings"].items():
                values.setdefault(key, set()).add(repr(value))
    return [key for key, seen in values.items() if len(seen) > 1 and key not in _NOT_SETTINGS]


def _own_settings(seeds: Seeds, varying: list[str], among: Sequence[Entry]) -> str:
    """What sets a method's training apart from the others'."""
    trained = [entry for entry in seeds.entries if entry.facts.get("timings")]
    if not trained:
        return ""
    values = trained[0].facts["settings"]
    own = "; ".join(notes.own_differences(trained, among))
    return own or wording.settings({key: values[key] for key in varying if key in values})


def _section(
    results: Results, dataset: str, groups: list[Seeds], rows: list[dict[str, Any]]
) -> Section:
    entries = results.of("run", dataset)
    heading, said = results.dataset_label(dataset), notes.problems(results, entries)
    if not any(entry.record for entry in entries):
        return Section(heading, notes=said)
    columns: list[tuple[str, list[str]]] = [
        ("Method", [notes.method_name(results, s.method, s.entries) for s in groups]),
        ("Seeds", [seeds.tally() for seeds in groups]),
    ]
    for level in scores.levels(results, entries):
        key = level_column(level)
        if any(row[f"{key}_mean"] is not None for row in rows):
            columns.append((level_name(level), _cells(rows, key, mark_best=True)))
            if any(row.get(f"paper_{key}_mean") for row in rows):
                columns.append(("Paper", _cells(rows, f"paper_{key}")))
    columns.append(("AUC", _cells(rows, "auc", mark_best=True)))
    if any(row["settings"] for row in rows):
        columns.append(("Settings", [row["settings"] for row in rows]))
    said = [
        *notes.protocol(results, dataset, entries),
        *_test_set(results, groups),
        *_acting_as_toppush(results, groups),
        *_beaten(results, dataset, rows),
        *said,
        *(_with_broken(results, seeds) for seeds in groups if seeds.broken and seeds.tprs("top")),
    ]
    if dataset == "imagenet":
        present = [method for method in results.methods_in(entries) if method in _IMAGENET]
        said += [f"{results.method_label(method)} {_IMAGENET[method]}." for method in present]
    header, cells = zip(*columns, strict=True)
    return Section(heading, header, list(zip(*cells, strict=True)), said, ("Method", "Settings"))


def _beyond_the_paper(
    results: Results, dataset: str, groups: list[Seeds], rows: list[dict[str, Any]]
) -> list[Section]:
    shown = [*map(level_column, scores.levels(results, results.of("run", dataset)))]
    columns = {
        name: _cells(rows, key, mark_best=True)
        for key, name in scores.further_columns(results).items()
        if key not in shown and any(row[f"{key}_mean"] is not None for row in rows)
    }
    for level in scores.PAPER_LEVELS:
        values = [row[f"ensemble_{level_column(level)}"] for row in rows]
        if any(value is not None for value in values):
            columns[f"Ensemble: {level_name(level)}"] = [*map(percent, values)]
    if not columns:
        return []
    methods = [notes.method_name(results, seeds.method, seeds.entries) for seeds in groups]
    cells = list(zip(methods, *columns.values(), strict=True))
    heading = f"{results.dataset_label(dataset)}: beyond the paper"
    return [Section(heading, ("Method", *columns), cells)]


def _cells(rows: list[dict[str, Any]], key: str, mark_best: bool = False) -> list[str]:
    # A mean that leaves out broken runs flatters its method, so it cannot be the best.
    means = [None if row["diverged_or_collapsed"] else row[f"{key}_mean"] for row in rows]
    rivals = [mean for mean in means if mean is not None]
    best = max(rivals) - 1e-12 if mark_best and rivals and len(rows) > 1 else 2
    decimals = 2 if key == "auc" else 1  # AUCs crowd just under 100
    texts = [percent(row[f"{key}_mean"], row[f"{key}_std"], decimals) for row in rows]
    return [Bold(t) if m and m >= best else t for t, m in zip(texts, means, strict=True)]


def _test_set(results: Results, groups: list[Seeds]) -> list[str]:
    healthy = [entry for seeds in groups for entry in seeds.healthy]
    if not healthy:
        return []
    positives, negatives = scores.class_sizes(healthy[0])
    sizes = f"{wording.counted(positives, 'positive')} and {wording.counted(negatives, 'negative')}"
    said = [f"The test set has {sizes}: the top is an FPR of {wording.rate(1 / negatives)}."]
    wanted = dict.fromkeys([*scores.levels(results, healthy), *results.fprs])
    if beyond := [level_name(at) for at in wanted if not scores.false_positives(negatives, at)]:
        said.append(f"That is too few negatives to measure {' or '.join(beyond)}.")
    return [" ".join(said)]


def _acting_as_toppush(results: Results, groups: list[Seeds]) -> list[str]:
    said = []
    for seeds in groups:
        if seeds.method in ("patmat_np", "patmat_np_1e-3") and seeds.healthy:
            settings = seeds.healthy[0].facts["settings"]
            negatives = (settings.get("batch_size", 0) + 1) // 2
            if 0 < negatives <= 1 / settings.get("tau", 1):
                said.append(
                    f"Among a batch's {negatives} negatives, the threshold of "
                    f"{results.method_label(seeds.method)} for τ = {settings['tau']:g} is the "
                    "highest one. So here it is TopPush: DeepTopPush without the delayed sample."
                )
    return said


def _beaten(results: Results, dataset: str, rows: list[dict[str, Any]]) -> list[str]:
    said = []
    for level in scores.PAPER_LEVELS:
        key = level_column(level)
        outcomes = [
            f"{results.method_label(row['method'])} "
            f"{'beats it' if row[f'{key}_beats_paper'] else 'is not shown to beat it'} "
            f"({percent(row[f'{key}_low'])} to {percent(row[f'{key}_high'])})"
            for row in rows
            if row.get(f"{key}_low") is not None
        ]
        if outcomes:
            best = max(reported.mean for reported in paper.TPR[dataset, level].values())
            said.append(
                f"The paper's best mean {level_name(level)} is {percent(best)}. "
                f"By the 95% interval over seeds, {'; '.join(outcomes)}."
            )
    return said


def _with_broken(results: Results, seeds: Seeds) -> str:
    runs = len(seeds.healthy) + len(seeds.broken)
    means = [
        f"{level_name(level)} would be {percent(sum(seeds.tprs(level)) / runs)}"
        for level in scores.PAPER_LEVELS
        if seeds.tprs(level)
    ]
    return (
        f"The means of {results.method_label(seeds.method)} leave out "
        f"{wording.counted(len(seeds.broken), 'run')} that diverged or collapsed. "
        f"Counting each as 0, its {' and its '.join(means)}."
    )
