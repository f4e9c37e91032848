"""The datasets. Planning reads only this list, so it imports nothing that Snakemake lacks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dataset:
    label: str
    module: str  # has `prepare(order)`; see data/order.py
    train_rows: int  # with `step_ms`, only for ordering the jobs and estimating their time
    step_ms: float  # BaseLine's step on 32 samples, on one core of the reference machine
    kind: str = "arrays"  # or "documents"
    options: tuple[str, ...] = ()  # the settings that its preparation depends on
    in_paper: bool = False  # whether these are the paper's very data


DATASETS = {
    "3a4_sample": Dataset("3A4 sample", "data.merck_3a4_sample", 4_652, 1),
    "magic": Dataset("MAGIC", "data.open_tables", 14_265, 0.5),
    "bank": Dataset("Bank", "data.open_tables", 30_891, 0.5),
    "cover": Dataset("Cover", "data.open_tables", 55_179, 0.5),
    "3a4": Dataset("3A4", "data.merck_3a4", 37_241, 1, in_paper=True),
    "sandbox_reports": Dataset("Sandbox reports", "data.sandbox_reports", 2_297, 35, "documents"),
    "fashion_mnist": Dataset("FashionMNIST", "data.fashion_mnist", 60_000, 6, in_paper=True),
    "imagenet": Dataset(
        "ImageNet", "data.imagenet", 1_281_167, 0.5, options=("backbone",), in_paper=True
    ),
    "cifar100": Dataset("CIFAR-100", "data.cifar100", 50_000, 40, in_paper=True),
    "ember": Dataset("EMBER", "data.ember", 600_000, 15, "documents"),
    "svhn": Dataset("SVHN", "data.svhn", 604_388, 40, in_paper=True),
}

#: What a user's entry under `own_datasets` may hold.
OWN_OPTIONS = (
    *("path", "label", "positive", "drop", "time", "group", "test_path", "test_share"),
    *("text", "missing", "sheet", "decimal", "dates", "no_header"),
)
