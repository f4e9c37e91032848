"""The tables, the figures and the report. Planning reads only this list."""

from dataclasses import dataclass

SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("pdf", "png", "csv"), "": ("html",)}


@dataclass(frozen=True)
class Output:
    module: str  # has `make(results: Results, stem: Path) -> None`, which writes every suffix
    folder: str  # a key of SUFFIXES
    needs: tuple[str, ...] = ()  # the kinds of entry that it reads; see figures/results.py
    per_dataset: bool = False  # one for each dataset, as <name>_<dataset>
    datasets: tuple[str, ...] = ()  # if any are named, it is made only from these
    methods: tuple[str, ...] = ()  # likewise
    publishable: bool = True


_MEASURED = ("dataset", "run", "timing", "batch_timing", "tracking", "bias", "search")

OUTPUTS = {
    "runs": Output("figures.runs", "tables", ("run",)),
    "tpr_at_fpr": Output("figures.tpr_at_fpr", "tables", ("run",)),
    "timing": Output("figures.timing", "tables", ("timing",)),
    "datasets": Output("figures.datasets", "tables", ("dataset",)),
    "claims": Output("figures.claims.claims_table", "tables", _MEASURED),
    "search": Output("figures.search", "tables", ("search",)),
    "quantile_bias": Output("figures.quantile_bias", "figures"),
    "accuracy_vs_top": Output("figures.accuracy_vs_top", "figures"),
    "molecules": Output(
        "figures.molecules",
        "figures",
        ("run",),
        datasets=("3a4", "3a4_sample"),
        methods=("deeptoppush",),
        publishable=False,
    ),
    "roc": Output("figures.roc", "figures", ("run",), per_dataset=True),
    "learning": Output("figures.learning", "figures", ("run",), per_dataset=True),
    "threshold_tracking": Output("figures.threshold_tracking", "figures", ("tracking",)),
    "bias_by_batch": Output("figures.bias_by_batch", "figures", ("bias",)),
    "timing_by_batch": Output("figures.timing_by_batch", "figures", ("batch_timing",)),
    "report": Output("figures.report.page", "", _MEASURED),
}
