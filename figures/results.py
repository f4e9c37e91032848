"""What a table or figure is made from: the planned jobs, each with its outcome and record.

docs/formats.md lists the facts that each kind of record holds.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dtp.records.records import Arrays, read_facts, read_scores
from figures import Output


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
        """A run's `scores` and `labels` of the test set."""
        return read_scores(self.record) if self.record else {}


@dataclass(frozen=True)
class Results:
    preset: str
    entries: Sequence[Entry]  # only of the kinds, datasets and methods that the output needs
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
        object.__setattr__(self, "entries", entries)
        object.__setattr__(self, "datasets", datasets)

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
        first = self.datasets_in(entries)[:1]
        return [entry for entry in entries if entry.dataset in first]

    def method_label(self, method: str) -> str:
        return self.methods[method].label if method in self.methods else method

    def dataset_label(self, dataset: str) -> str:
        return self.datasets[dataset].label if dataset in self.datasets else dataset

    def methods_in(self, entries: Sequence[Entry]) -> list[str]:
        """The methods of these entries, in the order in which to show them."""
        return _in_order([entry.method for entry in entries], self.methods)

    def datasets_in(self, entries: Sequence[Entry]) -> list[str]:
        return _in_order([entry.dataset for entry in entries], self.datasets)


def _in_order(names: Sequence[str], order: Mapping[str, object]) -> list[str]:
    return [name for name in dict.fromkeys([*order, *names]) if name in names]
