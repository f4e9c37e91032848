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
    # Only for the summary before long work. None is not known.
    download_mb: int | None = 0
    prepared_mb: int | None = 0
    classes: int = 0  # how many numbered classes can each be the positive one
    usual: int | None = None  # the one that is, unless the setting `positive` names others


TEXTS, IMAGES = ("backbone",), ("backbone", "image_size")

# fmt: off
DATASETS = {
    "3a4_sample": Dataset("3A4 sample", "data.merck", 4_652, 1,
        download_mb=3, prepared_mb=3),
    "magic": Dataset("MAGIC", "data.open_tables", 14_265, 0.8, download_mb=1, prepared_mb=1),
    "bank": Dataset("Bank", "data.open_tables", 30_891, 0.8, download_mb=1, prepared_mb=10),
    "cover": Dataset("Cover", "data.open_tables", 55_179, 0.8, download_mb=3, prepared_mb=3),
    "edos": Dataset("EDOS", "data.edos", 16_000, 0.5, options=TEXTS, download_mb=4, prepared_mb=31),
    "3a4": Dataset("3A4", "data.merck", 37_241, 1,
        in_paper=True, download_mb=None, prepared_mb=20),
    "sandbox_reports": Dataset("Sandbox reports", "data.sandbox_reports", 2_297, 35, "documents",
        prepared_mb=None),
    "fashion_mnist": Dataset("FashionMNIST", "data.fashion_mnist", 60_000, 6,
        options=IMAGES, in_paper=True, download_mb=31, prepared_mb=55, classes=10, usual=0),
    "imagenet": Dataset("ImageNet", "data.imagenet", 1_281_167, 0.5,
        options=IMAGES, in_paper=True, prepared_mb=13_600),  # twice, until it is joined
    "cifar100": Dataset("CIFAR-100", "data.cifar100", 50_000, 40,
        options=IMAGES, in_paper=True, download_mb=169, prepared_mb=184, classes=100, usual=1),
    "ember": Dataset("EMBER", "data.ember", 600_000, 15, "documents",
        download_mb=1_690, prepared_mb=None),
    "svhn": Dataset("SVHN", "data.svhn", 604_388, 40,
        options=IMAGES, in_paper=True, download_mb=1_575, prepared_mb=1_937, classes=10, usual=1),
}
# fmt: on

#: What a user's entry under `own_datasets` may hold: for a file, and for a folder of images.
OWN_OPTIONS = (
    *("path", "label", "positive", "drop", "time", "group", "test_path", "test_share"),
    *("text", "missing", "sheet", "decimal", "dates", "no_header", "negative", "no_group"),
)
IMAGE_FOLDER_OPTIONS = ("path", "positive", "test_path", "test_share", "size")
