"""The tables, the figures and the report. Planning reads only this list."""

from dataclasses import dataclass

# Users' outputs that follow the first release's example import these helpers as `figures.canvas`.
__path__ += [f"{__path__[0]}/{folder}" for folder in ("render", "stats")]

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
    title: str = ""  # in reports; its name, unless given
    caption: str = ""
    folded: bool = False  # the report hides it until it is asked for


_FIGURE_5 = ("tracking", "trained_tracking")
_CLAIMED = ("dataset", "run", "timing", "batch_timing", *_FIGURE_5, "bias", "search")

#: In the order in which the report shows them.
OUTPUTS = {
    "leads": Output(
        "figures.plots.leads",
        "figures",
        ("run",),
        title="Our differences beside the paper's",
        caption="How many more of the positives DeepTopPush catches than each other method.",
    ),
    "claims": Output(
        "figures.claims.claims_table",
        "tables",
        _CLAIMED,
        title="Every claim",
        caption="Each statement of the paper that can be checked, with its verdict.",
    ),
    "tpr_at_fpr": Output(
        "figures.tables.tpr_at_fpr",
        "tables",
        ("run",),
        title="Accuracy at the top",
        caption="The paper's Table 3: the share of positives caught with few false alarms.",
    ),
    "roc": Output(
        "figures.plots.roc",
        "figures",
        ("run",),
        per_dataset=True,
        title="ROC curves",
        caption="The paper's Figure 4. The left end is the top, which allows one false alarm.",
    ),
    "top_negatives": Output(
        "figures.plots.top_negatives",
        "figures",
        ("run",),
        per_dataset=True,
        datasets=("fashion_mnist", "cifar100", "svhn"),
        title="The negatives that decide the top",
        caption="Beyond the paper: the test images that the runs most often score highest.",
    ),
    "sweep": Output(
        "figures.tables.sweep",
        "tables",
        ("sweep",),
        title="The sweep",
        caption="The test results for each combination of the swept values.",
    ),
    "sweep_plot": Output(
        "figures.plots.sweep_plot",
        "figures",
        ("sweep",),
        per_dataset=True,
        title="The sweep, against its first setting",
        caption="How much the swept settings matter.",
    ),
    "leaderboard": Output(
        "figures.tables.leaderboard",
        "tables",
        ("run", "timing", "search"),
        title="Leaderboard",
        caption="Beyond the paper: every method on every dataset, by the partial AUC up to 1%.",
    ),
    "leaderboard_chart": Output(
        "figures.plots.leaderboard_chart",
        "figures",
        ("run", "search"),
        title="The leaderboard, run by run",
        caption="How far the methods lie apart, against how far their seeds do.",
    ),
    "search": Output(
        "figures.tables.search",
        "tables",
        ("search",),
        title="The search for settings",
        caption="Every method gets the same number of trials.",
    ),
    "timing": Output(
        "figures.tables.timing",
        "tables",
        ("timing",),
        title="Time per epoch",
        caption="The paper's Table 2.",
    ),
    "timing_by_batch": Output(
        "figures.plots.timing_by_batch",
        "figures",
        ("batch_timing",),
        title="Time against the batch size",
        caption="The paper says that AP-Perf falls further behind as the batch grows.",
    ),
    "threshold_tracking": Output(
        "figures.plots.threshold_tracking",
        "figures",
        _FIGURE_5,
        title="The delayed sample",
        caption="The paper's Figure 5. It says that the delayed sample keeps the sampled "
        "threshold near the true one, and the sampled gradient within 90° of the true one.",
    ),
    "threshold_by_rate": Output(
        "figures.plots.threshold_by_rate",
        "figures",
        ("rate_tracking",),
        title="The learning rate decides what the delayed sample does",
        caption="Beyond the paper: how near to the top the threshold of a training step lies.",
    ),
    "bias_by_batch": Output(
        "figures.plots.bias_by_batch",
        "figures",
        ("bias",),
        title="Larger batches",
        caption="The paper's other remedy: a larger batch more often holds the true threshold.",
    ),
    "molecules": Output(
        "figures.plots.molecules",
        "figures",
        ("run",),
        datasets=("3a4", "3a4_sample"),
        methods=("deeptoppush",),
        publishable=False,
        title="Molecules",
        caption="The paper's Figure 3. High scores should go to high activities.",
    ),
    "quantile_bias": Output(
        "figures.plots.quantile_bias",
        "figures",
        title="The bias of a sampled threshold",
        caption="The paper's Figure 1. A minibatch underestimates a high quantile.",
    ),
    "accuracy_vs_top": Output(
        "figures.plots.accuracy_vs_top",
        "figures",
        title="Accuracy is not accuracy at the top",
        caption="The paper's Figure 2. A few high negatives ruin the top, but not accuracy.",
    ),
    "datasets": Output(
        "figures.tables.datasets",
        "tables",
        ("dataset",),
        title="Datasets",
        caption="The paper's Table 4.",
    ),
    "learning": Output(
        "figures.plots.learning",
        "figures",
        ("run",),
        per_dataset=True,
        title="Learning curves",
        caption="How each method gets to its last weights.",
        folded=True,
    ),
    "runs": Output(
        "figures.tables.runs",
        "tables",
        ("run",),
        title="Every run",
        caption="Each seed on its own, with the record that it comes from.",
        folded=True,
    ),
    "report": Output(
        "figures.report.page",
        "",
        (*_CLAIMED, "rate_tracking", "sweep"),
        title="The report",
        caption="Whether the paper holds, with every table and figure on one page.",
    ),
}
