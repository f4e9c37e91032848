"""The title and caption of each output in the report, in the order in which it shows them."""

CAPTIONS = {
    "tpr_at_fpr": (
        "Accuracy at the top",
        "The paper's Table 3: the share of positives caught when few false positives are allowed.",
    ),
    "roc": (
        "ROC curves",
        "The paper's Figure 4. The left end is the top, where one false positive is allowed.",
    ),
    "search": ("The search for settings", "Every method gets the same number of trials."),
    "timing": ("Time per epoch", "The paper's Table 2."),
    "timing_by_batch": (
        "Time against the batch size",
        "The paper says that AP-Perf falls further behind as the batch grows.",
    ),
    "threshold_tracking": (
        "The delayed sample",
        "The paper's Figure 5. It says that the delayed sample keeps the sampled threshold near "
        "the true one, and the sampled gradient within 90° of the true one.",
    ),
    "bias_by_batch": (
        "Larger batches",
        "The paper's other remedy: a larger batch is more likely to hold the true threshold.",
    ),
    "molecules": ("Molecules", "The paper's Figure 3. High scores should go to high activities."),
    "quantile_bias": (
        "The bias of a sampled threshold",
        "The paper's Figure 1. A minibatch underestimates a high quantile.",
    ),
    "accuracy_vs_top": (
        "Accuracy is not accuracy at the top",
        "The paper's Figure 2. A few high negatives cost little accuracy, but ruin the top.",
    ),
    "learning": ("Learning curves", "How each method gets to its last weights."),
    "datasets": ("Datasets", "The paper's Table 4."),
    "runs": ("Every run", "Each seed on its own, with the record that it comes from."),
    "claims": ("Every claim", "With its intervals, and how our protocol differs from the paper's."),
}

#: The report folds these away until they are asked for.
FOLDED = ("learning", "runs", "claims")
