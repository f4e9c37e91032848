"""The paper's Table 3: the share of positives caught with few false alarms."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from dtp.metrics import Ranks
from dtp.records.runs import PAPER_LEVELS, Level, false_positives, measure, tpr_column
from figures import paper
from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import Bold, counted, level_name, percent, rate, settings
from figures.results import Entry, Results, Row, class_sizes, grouped
from figures.stats.summary import PAPER_METRICS, further_metrics, mean_and_std, spread, summarise

_NOT_SETTINGS = ("dataset", "method", "positive", "seed", "tau")
_LAST_COLUMNS = ("failed", "reason", "source", "settings", "differences")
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
    means, rows = summarise(results, results.runs), []
    sections: list[Section] = []
    for dataset, entries in grouped(results.of("run"), "dataset").items():
        own = means[means.dataset == dataset].to_dict("records")
        found = [row | _further_columns(results, row, entries) for row in own]
        sections += _sections(results, entries, found)
        rows += found
    keys = map(tpr_column, levels(results, results.entries))
    numbers = mean_and_std(*keys, *(f"paper_{key}" for key in PAPER_METRICS), "auc")
    numbers += mean_and_std(*further_metrics(results))
    numbers += [f"ensemble_{key}" for key in PAPER_METRICS]
    if results.preset == "improved":
        numbers += [f"{k}_{part}" for k in PAPER_METRICS for part in ("low", "high", "beats_paper")]
    columns = ["dataset", "method", "seeds", "status", *dict.fromkeys(numbers), *_LAST_COLUMNS]
    remark = _REMARK + _PAPER_REMARK if any("Paper" in s.header for s in sections) else _REMARK
    write_csv(results, stem, rows, columns)
    write_table(results, stem, "True positive rate at low FPR", sections, remark)


def levels(results: Results, entries: notes.Entries) -> list[Level]:
    """The paper's two levels and those that these methods aim at, from the top down."""
    targets = {results.methods[e.method].target for e in entries if e.method in results.methods}
    return ["top", *sorted({0.01} | {target for target in targets if isinstance(target, float)})]


def _further_columns(results: Results, row: Row, peers: list[Entry]) -> Row:
    """The paper's values, the ensemble, and what sets the method's training apart."""
    found: Row = {"settings": _own_settings(row["entries"], peers)}
    comparable = not notes.not_comparable(results, row["dataset"], peers)
    for level, key in zip(PAPER_LEVELS, PAPER_METRICS, strict=True):
        theirs = paper.reported(row["dataset"], level, row["method"]) if comparable else None
        found[f"paper_{key}_mean"], found[f"paper_{key}_std"] = theirs or (math.nan, None)
        if results.preset == "improved" and comparable and (row["dataset"], level) in paper.TPR:
            best = found[f"best_{key}"] = max(paper.TPR[row["dataset"], level].values()).mean
            found[f"{key}_beats_paper"] = row[f"{key}_low"] > best and not row["failed"]
    tasks = grouped([entry for entry in row["entries"] if entry.record], "task").values()
    ensembles = pd.DataFrame([*map(_ensemble, tasks)], columns=[*PAPER_METRICS], dtype=float)
    return found | ensembles.mean(skipna=False).add_prefix("ensemble_").to_dict()


def _ensemble(seeds: list[Entry]) -> dict[str, float]:
    """The metrics of the mean of one task's scores, if several seeds have any."""
    if len(scored := [entry.arrays for entry in seeds if entry.ranks and entry.arrays]) < 2:
        return measure(None)
    averaged = np.mean([arrays["scores"] for arrays in scored], 0, np.float64)
    return measure(Ranks.of(scored[0]["labels"], averaged))


def _own_settings(entries: list[Entry], peers: list[Entry]) -> str:
    if not (trained := [entry for entry in entries if entry.trains]):
        return ""
    others = [peer.facts["settings"] for peer in peers if peer.trains]
    varying = {
        key: value
        for key, value in trained[0].facts["settings"].items()
        if key not in _NOT_SETTINGS and any(other.get(key, value) != value for other in others)
    }
    return "; ".join(notes.own_differences(trained, peers)) or settings(varying)


def _sections(results: Results, entries: list[Entry], rows: list[Row]) -> Iterator[Section]:
    heading, table = results.dataset_label(entries[0].dataset), pd.DataFrame(rows)
    if not table.seeds.any():
        yield Section(heading, notes=notes.problems(results, entries))
        return

    def column(name: str, key: str, mark_best: bool = True) -> list[list[str]]:
        """A heading and its cells, or nothing if no row has a value."""
        means = table.get(f"{key}_mean", pd.Series([math.nan]))
        best = means.max() - 1e-12 if mark_best and len(rows) > 1 else math.inf
        if means.isna().all():
            return []
        texts = [(spread(row, key), row[f"{key}_mean"]) for row in rows]
        return [[name, *(Bold(text) if mean and mean >= best else text for text, mean in texts)]]

    shown = {tpr_column(level): level_name(level) for level in levels(results, entries)}
    columns = [["Method", *table.name], ["Seeds", *table.tally]]
    for key, name in shown.items():
        if ours := column(name, key):
            columns += ours + column("Paper", f"paper_{key}", mark_best=False)
    columns += column("AUC", "auc")
    if table.settings.any():
        columns.append(["Settings", *table.settings])
    said = [*notes.protocol(results, entries, by_method=False), *_remarks(results, entries, rows)]
    header, *cells = zip(*columns, strict=True)
    yield Section(heading, header, cells, said + notes.problems(results, entries))

    further = further_metrics(results).items()
    columns = [each for key, name in further if key not in shown for each in column(name, key)]
    for key, name in PAPER_METRICS.items():
        if table[f"ensemble_{key}"].notna().any():
            columns.append([f"Ensemble: {name}", *map(percent, table[f"ensemble_{key}"])])
    if columns:
        header, *cells = zip(["Method", *table.name], *columns, strict=True)
        yield Section(f"{heading}: beyond the paper", header, cells)


def _remarks(results: Results, entries: list[Entry], rows: list[Row]) -> Iterator[str]:
    positives, negatives = class_sizes(entries)
    yield from (several := notes.over_tasks(results, entries))
    if negatives:
        sizes = f"{counted(positives, 'positive')} and {counted(negatives, 'negative')}"
        subject = "The task with the fewest test negatives" if several else "The test set"
        said = f"{subject} has {sizes}: the top is an FPR of {rate(1 / negatives)}."
        wanted = dict.fromkeys([*levels(results, entries), *results.fprs])
        if beyond := [level_name(at) for at in wanted if not false_positives(negatives, at)]:
            said += f" That is too few negatives to measure {' or '.join(beyond)}."
        yield said
    for method, runs in grouped(entries, "method").items():
        label, own = results.method_label(method), runs[0].facts.get("settings", {})
        in_batch = (own.get("batch_size", 0) + 1) // 2
        if method in ("patmat_np", "patmat_np_1e-3") and 0 < in_batch <= 1 / own.get("tau", 1):
            yield (
                f"Among a batch's {in_batch} negatives, the threshold of {label} for "
                f"τ = {own['tau']:g} is the highest one. So here it is TopPush: DeepTopPush "
                "without the delayed sample."
            )
        if runs[0].dataset == "imagenet" and method in _IMAGENET:
            yield f"{label} {_IMAGENET[method]}."
    for key, name in PAPER_METRICS.items():
        outcomes = [
            f"{results.method_label(row['method'])} "
            f"{'beats it' if row[f'{key}_beats_paper'] else 'is not shown to beat it'} "
            f"({percent(row[f'{key}_low'])} to {percent(row[f'{key}_high'])})"
            for row in rows
            if f"best_{key}" in row and row["seeds"] > 1
        ]
        if outcomes:
            best = f"The paper's best mean {name} is {percent(rows[0][f'best_{key}'])}."
            yield f"{best} By the 95% interval over seeds, {'; '.join(outcomes)}."
