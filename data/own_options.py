"""The entries of `own_datasets`, checked before anything runs. Planning reads this too."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data import DATASETS, IMAGE_FOLDER_OPTIONS, OWN_OPTIONS, Dataset
from dtp.trainer.setting import TEXT, SettingsError, known


def own_datasets(key: str, value: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(value, Mapping) or not all(isinstance(e, Mapping) for e in value.values()):
        raise SettingsError(f"{key} maps each name to a `path` and a `label`; use --configfile.")
    own = {
        str(name): {option: given for option, given in entry.items() if given is not None}
        for name, entry in value.items()
    }
    for name, entry in own.items():
        if name in DATASETS or not re.fullmatch(r"\w[\w-]*", name):
            raise SettingsError(
                f"{name!r} cannot name a dataset: it becomes part of file names, so use letters, "
                "digits, _ and -, and none of the built-in names."
            )
        images = "path" in entry and Path(str(entry["path"])).expanduser().is_dir()
        options, what = (IMAGE_FOLDER_OPTIONS, "folder") if images else (OWN_OPTIONS, "dataset")
        for option in entry:
            known(option, options, f"option of the {what} {name}")
        if absent := {"path", "positive" if images else "label"} - entry.keys():
            hint = "" if images else " For images, `path` must be a folder that exists."
            needs = " and a ".join(sorted(absent))
            raise SettingsError(f"The dataset {name} needs a {needs}.{hint}")
        for option in {"path", "test_path"} & entry.keys():
            entry[option] = str(Path(TEXT.parse(option, entry[option])).expanduser().absolute())
            if not Path(entry[option]).exists():
                raise SettingsError(f"There is no {entry[option]}; check the {option} of {name}.")
    return own


def all_datasets(own: Mapping[str, Mapping[str, Any]]) -> dict[str, Dataset]:
    """The user's own, and then the built-in ones from the cheapest."""
    listed = {
        # Their size is not known before they are read, so the estimate of time leaves them out.
        name: Dataset(name, _module(entry["path"]), 0, 0, _kind(entry["path"]))
        for name, entry in own.items()
    }
    return {**listed, **DATASETS}


def _module(path: str) -> str:
    return "data.image_folder" if Path(path).is_dir() else "data.own"


def _kind(path: str) -> str:
    is_json = re.search(r"\.(jsonl|ndjson|json)(\.(gz|xz|bz2))?$", path, re.IGNORECASE)
    return "documents" if is_json else "arrays"
