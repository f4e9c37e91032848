"""Merck's 3A4 (Ma et al. 2015): the most active 1% of about 50,000 molecules against the rest.

No checksum is published, so a file is judged by its shape. The sample is about every eighth
molecule, as Merck published it, and is not the paper's split.
"""

from pathlib import Path

import numpy as np

from data import sources
from data.files import archives, molecule_tables
from data.files.molecule_tables import Molecules
from data.generated import smoke_data
from data.order import DataError, DataMissing, Description, Order
from data.prepared import save_split
from dtp.layers import Layer

COMPONENTS = 100
POSITIVE_SHARE = 0.01  # the paper gives no threshold, and this is the share that it counts
#: Components are rounded to this step, or their last bits, and so the data's hash, would depend
#: on the processor and the number of threads.
PRECISION = 2.0**-10
ROWS_TOLERANCE = 0.01


def _block(units: int) -> list[Layer]:
    kinds = ("sigmoid", "batch_norm", "sigmoid")
    return [{"layer": "dense", "units": units}, *({"layer": kind} for kind in kinds)]


INPUT_SHAPE = (COMPONENTS,)
NETWORK: list[Layer] = [*_block(50), *_block(25), {"layer": "dense", "units": 1}]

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
        features = _save(order.folder, _stand_in(seed=int(is_sample)), positive_share=0.1)
        return Description(NETWORK, features, licence, smoke_data.CAVEAT)
    found = fetch(order)
    if isinstance(found, Path):
        files, column = (SAMPLE_FILES, "Act_3A4") if is_sample else (FILES, "Act")
        by_name = {
            name: molecule_tables.read(stream, f"{name} in {found}", column)
            for name, stream in archives.named_members(found, files.values())
        }
        tables = {split: by_name[name] for split, name in files.items()}
        caveat = _check_shape(tables, SAMPLE_ROWS if is_sample else ROWS, DESCRIPTORS)
    else:
        tables = {
            split: molecule_tables.join([_read_combined(found[part]) for part in parts])
            for split, parts in COMBINED_PARTS.items()
        }
        caveat = _check_shape(tables, ROWS, None)  # it has other tasks' descriptors too
    features = _save(order.folder, tables, POSITIVE_SHARE)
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


def _read_combined(path: Path) -> Molecules:
    with archives.opened(path) as stream:
        return molecule_tables.read(stream, str(path), "3A4", many_tasks=True)


def _check_shape(
    tables: dict[str, Molecules], rows: dict[str, int], descriptors: int | None
) -> str:
    """The caveat for slightly other counts, since loaders differ in the rows that they drop."""
    caveats = []
    for split, table in tables.items():
        found = len(table.activity)
        if abs(found - rows[split]) >= ROWS_TOLERANCE * rows[split]:
            raise DataError(
                f"{table.origin}: {found:,} molecules, where there should be {rows[split]:,}. "
                "The file is cut short, or another; get it again"
            )
        if found != rows[split]:
            caveats.append(f"{found:,} {split} molecules in place of {rows[split]:,}")
    found = len({*tables["train"].descriptors, *tables["test"].descriptors})
    if descriptors not in (None, found):
        caveats.append(f"{found:,} descriptors in place of {descriptors:,}")
    return "; ".join(caveats)


def _save(folder: Path, tables: dict[str, Molecules], positive_share: float) -> str:
    """Write the prepared arrays, and return what to say of the features."""
    from sklearn.decomposition import PCA

    both = molecule_tables.join([tables["train"], tables["test"]])
    positive = both.activity >= np.quantile(both.activity, 1 - positive_share)
    first_test = len(tables["train"].activity)
    pca = PCA(COMPONENTS, svd_solver="arpack", random_state=0).fit(both.counts[:first_test])
    steps = np.rint(pca.transform(both.counts) / PRECISION).astype(np.int64)
    inputs = (steps * PRECISION).astype(np.float32)
    save_split(folder, "train", positive[:first_test], inputs=inputs[:first_test])
    save_split(folder, "test", positive[first_test:], inputs=inputs[first_test:])
    np.save(folder / "test_activity.npy", tables["test"].activity)
    return f"{len(both.descriptors):,}, reduced to {COMPONENTS}"


def _stand_in(seed: int) -> dict[str, Molecules]:
    """Generate counts like Merck's, each split with its own columns."""
    from scipy.sparse import csr_array

    random = np.random.default_rng(seed)
    tables = {}
    for split, columns in (("train", range(1, 121)), ("test", range(11, 131))):
        activity = random.normal(5.5, 1, smoke_data.ROWS[split])
        rates = np.exp(np.outer(activity - 5.5, np.cos(columns)) / 2)
        counts = csr_array(random.poisson(rates).astype(float))
        tables[split] = Molecules(smoke_data.CAVEAT, list(columns), counts, activity)
    return tables
