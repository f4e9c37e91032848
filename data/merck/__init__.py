"""Merck's 3A4 (Ma et al. 2015): the most active 1% of about 50,000 molecules against the rest.

No checksum is published, so a file is judged by its shape. The sample is about every eighth
molecule, as Merck published it, and is not the paper's split.
"""

from pathlib import Path

from data import sources
from data.files import archives
from data.merck import molecule_tables, molecules
from data.merck.molecules import NETWORK, POSITIVE_SHARE
from data.order import DataError, DataMissing, Description, Order

LICENCES = {"3a4": "CC BY 4.0", "3a4_sample": "GPL-3.0"}
FILES = {"train": "3A4_training_disguised.csv", "test": "3A4_test_disguised.csv"}
ROWS = {"train": 37_241, "test": 12_338}
DESCRIPTORS = 9_491
SAMPLE_FILES = {"train": "training.csv", "test": "test.csv"}
SAMPLE_ROWS = {"train": 4_652, "test": 1_542}
SAMPLE = sources.Source(
    "data_dense.zip",
    (
        "https://raw.githubusercontent.com/Merck/DeepNeuralNet-QSAR"
        "/73fefc6813a0d495844364ff58c1615b48921b61/data_dense.zip",
    ),
    ("78d85b417eb9d3418e0211b3570ec68c7303f396f31cb951f6fd16dfa366f334",),
)


def _check_combined(path: Path) -> None:
    with archives.opened(path) as stream:
        if b"3A4" not in stream.readline(1 << 20):
            raise DataError(f"{path} has no column 3A4")
        while stream.read(1 << 16):  # to the end, where gzip tests its checksum
            pass


#: The publisher serves it to browsers only.
SUPPLEMENT = "http://pubs.acs.org/doi/suppl/10.1021/ci500747n/suppl_file/ci500747n_si_002.zip"
#: DeepChem's copy has all 15 of Merck's tasks in each table, and the test set in two.
COMBINED_PARTS = {"train": ("training",), "test": ("test1", "test2")}
COMBINED = {
    part: sources.Source(
        name,
        (f"https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/{name}",),
        check=_check_combined,
    )
    for part in ("training", "test1", "test2")
    for name in [f"KAGGLE_{part}_disguised_combined_full.csv.gz"]
}


def prepare(order: Order) -> Description:
    is_sample, licence = order.name == "3a4_sample", LICENCES[order.name]
    if order.smoke:
        return molecules.prepare_stand_in(order.folder, licence, seed=int(is_sample))
    found = fetch(order)
    if isinstance(found, Path):
        files, column = (SAMPLE_FILES, "Act_3A4") if is_sample else (FILES, "Act")
        tables = molecule_tables.read_members(found, files, column)
        caveat = molecules.check_shape(tables, SAMPLE_ROWS if is_sample else ROWS, DESCRIPTORS)
    else:
        tables = {
            split: [_read_combined(found[part]) for part in parts]
            for split, parts in COMBINED_PARTS.items()
        }
        caveat = molecules.check_shape(tables, ROWS, None)  # it has other tasks' descriptors too
    features = molecules.save(order.folder, tables)
    return Description(NETWORK, features, licence, caveat, positives=POSITIVE_SHARE)


def fetch(order: Order) -> Path | dict[str, Path]:
    """An archive or folder in Merck's layout, or else DeepChem's files."""
    if order.name == "3a4_sample":
        path = sources.find_container(order, [SAMPLE.name], SAMPLE_FILES["train"])
        return path or sources.obtain(SAMPLE, order)
    try:
        path = sources.find_container(order, [Path(SUPPLEMENT).name], FILES["train"])
        return path or sources.find_or_obtain(COMBINED, order)
    except DataMissing as error:
        raise DataMissing(f"{error}\nOr get {SUPPLEMENT} with a browser, and place that.") from None


def _read_combined(path: Path) -> molecule_tables.Molecules:
    with archives.opened(path) as stream:
        return molecule_tables.read(stream, str(path), "3A4", many_tasks=True)
