"""What a table or figure is made from: the planned jobs, and the DataFrame of their runs.

docs/reference.md lists the facts that each kind of record holds.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from dtp.metrics import Ranks
from dtp.records.records import Arrays, read_facts, read_scores
from dtp.records.runs import POSITIVE_CLASS, has_failed, measure, read_ranks, run_table
from figures import Output, paper

#: A failed run stays in every mean and test, since leaving it out would flatter its method. It
#: counts as what it scored, and one that diverged, and so has no scores, counts as this.
DIVERGED_COUNTS_AS = 0.0
#: Beyond the paper, and steadier than the top.
LOW_FPR = 0.001
_RUN_KINDS = ("run", "sweep")

Row = dict[Any, Any]  # of a CSV or a DataFrame, by column


@dataclass(frozen=True)
class MethodInfo:
    label: str
    style: int  # its place in the list of methods, so that it looks the same in every figure
    target: float | str | None = None  # the FPR that it optimises: a number, "top", or none


@dataclass(frozen=True)
class DatasetInfo:
    label: str
    in_paper: bool  # whether these are the paper's very data, unless a record has a `caveat`
    variant_of: str = ""  # the dataset whose name its records have, though their data differ


@dataclass(frozen=True)
class FigureOptions:
    width: float = 6.5  # inches: the text width of a one-column paper
    footnote: bool = True
    formats: tuple[str, ...] = ("pdf", "png")
    own_fonts: bool = False  # those of the user's matplotlibrc


@dataclass(frozen=True)
class Entry:
    kind: str  # dataset, run, timing, batch_timing, tracking, bias or search
    dataset: str
    method: str = ""
    seed: int = 0
    positive: int | None = None  # the class against the rest; None is the dataset's usual task
    #: With a record: ok, diverged or collapsed. Without: skipped, missing, failed or pending.
    status: str = "ok"
    reason: str = ""
    record: Path | None = None
    published: bool = False  # read from published/, and not made on this machine
    #: How its settings differ from the paper's protocol, such as "epochs 20 (paper: 200)".
    differences: tuple[str, ...] = ()
    other_code: bool = False  # made by other code than today's, and accepted with --touch
    cell: Mapping[str, Any] = field(default_factory=dict)  # of a sweep: this run's values

    @cached_property
    def facts(self) -> dict[str, Any]:
        return read_facts(self.record) if self.record else {}

    @cached_property
    def arrays(self) -> Arrays:
        """A run's `scores` and `labels` of the test set, unless only its ranks are published."""
        return read_scores(self.record) if self.record and "ranks" not in self.facts else {}

    @cached_property
    def ranks(self) -> Ranks | None:
        """Of a run's test positives among the negatives, unless it diverged."""
        is_run = self.kind in _RUN_KINDS
        return read_ranks(self.record, self.facts) if self.record and is_run else None

    @cached_property
    def outcome(self) -> str:
        """Its status in words that keep a failed job apart from a failed run."""
        if self.status == "ok" and self.ranks and has_failed(self.facts, self.ranks):
            return "no better than chance"
        return "job failed" if self.status == "failed" else self.status

    @property
    def task(self) -> int:
        """Its positive class, named or not, and −1 in a dataset without numbered classes."""
        usual = POSITIVE_CLASS.get(self.dataset.partition("@")[0], -1)
        return usual if self.positive is None else self.positive

    @property
    def trains(self) -> bool:
        """False for a reference such as a random forest, and without a record."""
        return bool(self.record and self.facts.get("timings", True))


@dataclass(frozen=True)
class Results:
    preset: str
    entries: Sequence[Entry]  # those that the output needs, by dataset, method, task and seed
    methods: Mapping[str, MethodInfo]  # in the order in which to show them
    datasets: Mapping[str, DatasetInfo]  # likewise
    root: Path  # the output root; `runs.csv` gives records below it relative to it
    remade_in: Path | None = None  # the root in the report's commands, if it is another
    smoke: bool = False  # every output must say that it is not a result
    partial: bool = False  # every output must say that runs are still pending
    #: The `--config` words that remake these outputs from their paths, such as ("seeds=3",).
    config: tuple[str, ...] = ()
    #: The published runs of this preset, to set beside a user's own.
    reference: Sequence[Entry] = ()
    outputs: Collection[str] = ()  # for the report: those to include, such as "roc_svhn"
    #: For the report: the published entries of every kind, by preset, to put its answer in context.
    published: Mapping[str, Sequence[Entry]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # sentences that every table and the report print
    fprs: tuple[float, ...] = ()  # further false positive rates for the tables
    figure: FigureOptions = FigureOptions()
    labels: dict[str, str] = field(default_factory=dict)  # also of what has no entries

    def __post_init__(self) -> None:
        """Records on other data, or another network, than their dataset's become a dataset apart.

        So no comparison can mix them. The published records say what a dataset is.
        """
        published = {entry.dataset for entry in self.entries if entry.published}

        def basis(entry: Entry) -> str:
            # Without published records, a network of the user's is that of all the runs.
            own = entry.dataset in published and entry.facts["settings"].get("network_code")
            return f"{own or ''}{entry.facts['data_hash']}"

        usual: dict[str, str] = {}
        for entry in sorted(self.entries, key=lambda entry: not entry.published):
            if entry.record:
                usual.setdefault(entry.dataset, basis(entry))
        entries, datasets = [], dict(self.datasets)
        for entry in self.entries:
            if entry.record and (data := basis(entry)) != usual[entry.dataset]:
                name = f"{entry.dataset}@{data[:8]}"
                label = f"{self.dataset_label(entry.dataset)} (other data or network, {data[:8]})"
                datasets[name] = DatasetInfo(label, False, entry.dataset)
                entry = replace(entry, dataset=name)
            entries.append(entry)
        object.__setattr__(self, "datasets", datasets)
        rows, columns = self.datasets_in(entries), self.methods_in(entries)
        entries.sort(key=lambda e: (rows.index(e.dataset), columns.index(e.method), e.task, e.seed))
        object.__setattr__(self, "entries", entries)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each planned run, with the metrics of `dtp.load_runs` and its `entry`."""
        return self.frame("run")

    @cached_property
    def tasks(self) -> dict[str, list[int]]:
        """The tasks that each dataset's runs are planned on."""
        runs = grouped([entry for entry in self.entries if entry.kind in _RUN_KINDS], "dataset")
        return {dataset: sorted(grouped(own, "task")) for dataset, own in runs.items()}

    @cached_property
    def on_one_task(self) -> "Results":
        """With the runs of one task of each dataset: the paper's, or else the first."""
        kept = {
            dataset: min(tasks, key=lambda task: task != POSITIVE_CLASS.get(dataset))
            for dataset, tasks in self.tasks.items()
        }
        entries = [e for e in self.entries if e.kind not in _RUN_KINDS or e.task == kept[e.dataset]]
        return self if len(entries) == len(self.entries) else replace(self, entries=entries)

    @cached_property
    def has_published(self) -> bool:
        return any(entry.published for entry in self.entries)

    def repeat(self, run: Entry) -> int:
        """What a mean and its spread go over: a run's task if there are several, else its seed."""
        return run.task if len(self.tasks[run.dataset]) > 1 else run.seed

    def frame(self, kind: str) -> pd.DataFrame:
        """`runs`, or the like for a "sweep". A run that is not `finished` has no metrics."""
        entries = self.of(kind)
        planned = [(e.dataset, e.method, e.positive, e.seed, bool(e.record), e) for e in entries]
        columns = ["dataset", "method", "positive", "seed", "finished", "entry"]
        runs = pd.DataFrame(planned, columns=columns).astype({"positive": "Int64"})
        runs = runs.join(run_table([(e.facts, e.ranks) for e in entries], self.measured_fprs))
        for metric in measure(None, self.measured_fprs):
            measurable = runs.dataset.isin(runs.dataset[runs[metric].notna()])
            runs.loc[measurable & (runs.status == "diverged"), metric] = DIVERGED_COUNTS_AS
        return runs.astype({"finished": bool})

    @property
    def measured_fprs(self) -> list[float]:
        """The rates that have a column in `runs`, beside the paper's two."""
        targets = [m.target for m in self.methods.values() if isinstance(m.target, float)]
        return [LOW_FPR, *self.fprs, *targets, *paper.FIGURE_4A_RATES]

    def part_for(self, output: Output, dataset: str = "") -> "Results":
        """With only the entries that this output needs."""
        named = [dataset] if dataset else output.datasets
        datasets = {*named, *(key for key, d in self.datasets.items() if d.variant_of in named)}
        needed = [
            entry
            for entry in self.entries
            if entry.kind in output.needs
            and entry.dataset in (datasets or [entry.dataset])
            and entry.method in (output.methods or [entry.method])
        ]
        return replace(self, entries=needed)

    def of(self, kind: str, dataset: str | None = None, method: str | None = None) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if entry.kind == kind
            and dataset in (None, entry.dataset)
            and method in (None, entry.method)
        ]

    def of_first_dataset(self, *kinds: str) -> list[Entry]:
        """For a figure that compares the methods on one dataset."""
        entries = [entry for entry in self.entries if entry.kind in kinds]
        return [entry for entry in entries if entry.dataset == entries[0].dataset]

    def method_label(self, method: str) -> str:
        known = self.methods.get(method)
        return known.label if known else (self.labels | paper.LABELS).get(method, method)

    def dataset_label(self, dataset: str) -> str:
        known = self.datasets.get(dataset)
        return known.label if known else (self.labels | paper.LABELS).get(dataset, dataset)

    def methods_in(self, entries: Iterable[Entry]) -> list[str]:
        """The methods of these entries, in the order in which to show them."""
        return _in_order(grouped(entries, "method"), self.methods)

    def datasets_in(self, entries: Iterable[Entry]) -> list[str]:
        return _in_order(grouped(entries, "dataset"), self.datasets)


def grouped(entries: Iterable[Entry], *fields: str) -> dict[Any, list[Entry]]:
    """By the value of one field, or by a tuple of several."""
    groups: dict[Any, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(attrgetter(*fields)(entry), []).append(entry)
    return groups


def class_sizes(runs: Iterable[Entry]) -> tuple[int, int]:
    """The positives and the negatives of the task with the fewest negatives; without scores, 0."""
    sizes = [(run.ranks.positives, run.ranks.negatives) for run in runs if run.ranks]
    return min(sizes, key=lambda size: size[1], default=(0, 0))


def _in_order(names: Collection[str], order: Collection[str]) -> list[str]:
    return [name for name in dict.fromkeys([*order, *names]) if name in names]
