"""A run's trained network, built again from its record."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from dtp.hmil import Hmil, Schema
from dtp.records.files import DATASET_FACTS, read_json
from dtp.records.records import WEIGHTS, Arrays, read_facts, read_weights
from dtp.trainer import own_network
from dtp.trainer.networks import Network
from dtp.trainer.own_network import loaded

Folder = str | PathLike[str]


def load_network(
    record: Folder,
    network: str | own_network.Build | None = None,
    *,
    prepared: Folder | None = None,
) -> nn.Module:
    """The network that gave the record's scores, on the CPU and in evaluation mode.

    It takes floats: vectors, or images from 0 to 1 with their channels first. For a run of your
    own network, give its function or "FILE.py:NAME" as `network`: a record never runs code.
    `prepared` is the run's prepared dataset, or the folder that holds it. Only runs on documents
    and records of the first release need it, and it is looked for beside the results folder.
    """
    folder = Path(record)
    facts = read_facts(folder)
    if not (folder / WEIGHTS).is_file():
        raise FileNotFoundError(
            f"{folder} holds no weights. Only a run that trained a network has them, and published "
            "records leave them out; train the run yourself, and load the record in results/"
        )
    described = facts.get("network") or _network_of(_prepared(folder, facts, prepared))
    if "function" in described and network is None:
        raise ValueError(
            f"{folder} is a run of the network {described['function']}, whose code a record does "
            f"not hold; if you trust that file, pass network={described['function']!r}"
        )
    if "function" not in described and network is not None:
        raise ValueError(f"{folder} is a run of its dataset's own network; leave out `network`")
    weights = read_weights(folder)
    if network is not None:
        build = own_network.imported(network) if isinstance(network, str) else network
        return _own(build, described, weights)
    if "layers" in described:
        return _from_layers(described, weights)
    schema = Schema.load(_prepared(folder, facts, prepared) / "schema.json")
    return loaded(Hmil(schema, **described["hmil"]), weights).eval()


def _from_layers(described: dict[str, Any], weights: Arrays) -> nn.Module:
    """In plain layers, which can be exported or trained on."""
    network = Network(described["layers"], described["input_shape"], seed=0, shortcuts=False)
    loaded(network, weights)
    return nn.Sequential(*network.layers, nn.Flatten(0)).eval()


def _own(build: own_network.Build, described: dict[str, Any], weights: Arrays) -> nn.Module:
    network = own_network.built(build, described["sample_shape"])
    other = f"this is not the network {described['function']} as it was trained"
    try:
        loaded(network, weights)
    except RuntimeError as error:
        raise ValueError(f"{other}, since the weights do not fit it: {error}") from None
    found, expected = own_network.probe(network, described["sample_shape"]), described["probe"]
    if expected and not np.allclose(found, expected, rtol=1e-3, atol=1e-4):
        raise ValueError(f"{other}: the weights fit, but give other scores; restore its code")
    return network


def _prepared(record: Path, facts: dict[str, Any], given: Folder | None) -> Path:
    """The dataset with the record's hash, which covers the network as well as the data."""
    place = Path(given) if given else record.resolve().parent.parent.parent / "resources"
    for pattern in DATASET_FACTS, f"*/{DATASET_FACTS}", f"prepared/*/{DATASET_FACTS}":
        for path in place.glob(pattern):
            if read_json(path).get("hash") == facts["data_hash"]:
                return path.parent
    raise FileNotFoundError(
        f"{record} needs the prepared dataset that it was trained on, which is not in {place}; "
        "pass its folder under resources/prepared/ as `prepared`"
    )


def _network_of(prepared: Path) -> dict[str, Any]:
    facts = read_json(prepared / DATASET_FACTS)
    if facts["kind"] == "documents":
        return {"hmil": facts["network"]}
    shape = np.load(prepared / "test_inputs.npy", mmap_mode="r").shape[1:]
    return {"layers": facts["network"], "input_shape": shape}
