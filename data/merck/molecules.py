"""What 3A4 and its sample share: the labels, the principal components and the network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from data.generated import smoke_data
from data.merck.molecule_tables import Molecules
from data.order import DataError, Description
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

Tables = Mapping[str, Sequence[Molecules]]  # a split may come in several files


def check_shape(tables: Tables, rows: Mapping[str, int], descriptors: int | None) -> str:
    """The caveat for slightly other counts, since loaders differ in the rows that they drop."""
    caveats = []
    for split, parts in tables.items():
        found = sum(len(part.activity) for part in parts)
        if abs(found - rows[split]) >= ROWS_TOLERANCE * rows[split]:
            raise DataError(
                f"{' and '.join(part.origin for part in parts)}: {found:,} molecules, where there "
                f"should be {rows[split]:,}. The file is cut short, or another; get it again"
            )
        if found != rows[split]:
            caveats.append(f"{found:,} {split} molecules in place of {rows[split]:,}")
    if descriptors not in (None, found := len(_descriptors(tables))):
        caveats.append(f"{found:,} descriptors in place of {descriptors:,}")
    return "; ".join(caveats)


def save(folder: Path, tables: Tables, positive_share: float = POSITIVE_SHARE) -> str:
    """Write the prepared arrays, and return what to say of the features."""
    from sklearn.decomposition import PCA

    descriptors = _descriptors(tables)
    counts = {split: _aligned(parts, descriptors) for split, parts in tables.items()}
    activity = {s: np.concatenate([part.activity for part in parts]) for s, parts in tables.items()}
    threshold = np.quantile(np.concatenate(list(activity.values())), 1 - positive_share)
    pca = PCA(COMPONENTS, svd_solver="arpack", random_state=0).fit(counts["train"])
    for split in tables:
        steps = np.rint(pca.transform(counts[split]) / PRECISION).astype(np.int64)
        inputs = (steps * PRECISION).astype(np.float32)
        save_split(folder, split, activity[split] >= threshold, inputs=inputs)
    np.save(folder / "test_activity.npy", activity["test"])
    return f"{len(descriptors):,}, reduced to {COMPONENTS}"


def prepare_stand_in(folder: Path, licence: str, seed: int) -> Description:
    """Generate counts like Merck's, each split with its own columns."""
    from scipy.sparse import csr_array

    random = np.random.default_rng(seed)
    tables = {}
    for split, columns in (("train", range(1, 121)), ("test", range(11, 131))):
        activity = random.normal(5.5, 1, smoke_data.ROWS[split])
        rates = np.exp(np.outer(activity - 5.5, np.cos(columns)) / 2)
        counts = csr_array(random.poisson(rates).astype(float))
        tables[split] = [Molecules(smoke_data.CAVEAT, list(columns), counts, activity)]
    features = save(folder, tables, positive_share=0.1)
    return Description(NETWORK, features, licence, smoke_data.CAVEAT)


def _descriptors(tables: Tables) -> list[int]:
    return sorted({n for parts in tables.values() for part in parts for n in part.descriptors})


def _aligned(parts: Sequence[Molecules], descriptors: list[int]) -> Any:
    """The counts under the columns of all files. A file omits those that are 0 throughout it."""
    from scipy.sparse import csr_array, vstack

    blocks = []
    for part in parts:
        columns = np.searchsorted(descriptors, part.descriptors)[part.counts.indices]
        shape = (len(part.activity), len(descriptors))
        blocks.append(csr_array((part.counts.data, columns, part.counts.indptr), shape=shape))
    return vstack(blocks, format="csr")
