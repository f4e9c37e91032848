"""Merck's 3A4 (Ma et al. 2015): the most active 1% of about 50,000 molecules against the rest.

No checksum is published, so a file is judged by its shape.
"""

from pathlib import Path

from data import sources
from data.files import archives
from data.merck import molecule_tables, molecules
from data.merck.molecules import NETWORK, POSITIVE_SHARE
from data.order import DataError, DataMissing, Description, Order

LICENCE = "CC BY 4.0"
FILES = {"train": "3A4_training_disguised.csv", "test": "3A4_test_disguised.csv"}
ROWS = {"train": 37_241, "test": 12_338}
DESCRIPTORS = 9_491


def _check_supplement(path: Path) -> None:
    for _, stream in archives.named_members(path, FILES.values()):
        archives.drain(stream)


def _check_combined(path: Path) -> None:
    with archives.opened(path) as stream:
        if b"3A4" not in stream.readline(1 << 20):
            raise DataError(f"{path} has no column 3A4")
        archives.drain(stream)


SUPPLEMENT = sources.Source(
    "ci500747n_si_002.zip",
    ("http://pubs.acs.org/doi/suppl/10.1021/ci500747n/suppl_file/ci500747n_si_002.zip",),
    check=_check_supplement,
)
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
    if order.smoke:
        return molecules.prepare_stand_in(order.folder, LICENCE, seed=0)
    found = fetch(order)
    if isinstance(found, Path):
        tables = molecule_tables.read_members(found, FILES, "Act")
        caveat = molecules.check_shape(tables, ROWS, DESCRIPTORS)
    else:
        tables = {
            split: [_read_combined(found[part]) for part in parts]
            for split, parts in COMBINED_PARTS.items()
        }
        caveat = molecules.check_shape(tables, ROWS, None)  # it has other tasks' descriptors too
    features = molecules.save(order.folder, tables)
    return Description(NETWORK, features, LICENCE, caveat, positives=POSITIVE_SHARE)


def fetch(order: Order) -> Path | dict[str, Path]:
    """The supplement, or else DeepChem's files; what is here, before any download."""
    if path := sources.find_container(order, [SUPPLEMENT.name], FILES["train"]):
        return path
    if all(sources.find_copy(source, order) for source in COMBINED.values()):
        return sources.find_or_obtain(COMBINED, order)
    try:
        return sources.fetch(SUPPLEMENT, order)
    except DataMissing as refusal:  # the publisher may serve browsers only
        try:
            return sources.find_or_obtain(COMBINED, order)
        except DataMissing as error:
            raise DataMissing(
                f"{refusal}\nNor could its second source be had. {error}\n"
                f"Or place only {SUPPLEMENT.name} there, which a browser may be able to download."
            ) from None


def _read_combined(path: Path) -> molecule_tables.Molecules:
    with archives.opened(path) as stream:
        return molecule_tables.read(stream, str(path), "3A4", many_tasks=True)
