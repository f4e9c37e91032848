"""The entries of `own_datasets`, checked before anything runs. Planning reads this too."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data import DATASETS, IMAGE_FOLDER_OPTIONS, IMAGES, OWN_OPTIONS, TEXTS, Dataset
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
        images = "positive" in entry and "label" not in entry
        options, what = (IMAGE_FOLDER_OPTIONS, "folder") if images else (OWN_OPTIONS, "dataset")
        for option in entry:
            known(option, options, f"option of the {what} {name}")
        if "path" not in entry or not (images or "label" in entry):
            raise SettingsError(
                f"The dataset {name} needs a label (images: `positive`) and a path."
            )
        for option in {"path", "test_path"} & entry.keys():
            entry[option] = str(Path(TEXT.parse(option, entry[option])).expanduser().absolute())
    return own


def require_files(own: Mapping[str, Mapping[str, Any]]) -> None:
    for name, entry in own.items():
        for option in {"path", "test_path"} & entry.keys():
            if not (Path.is_file if "label" in entry else Path.is_dir)(Path(entry[option])):
                raise SettingsError(
                    f"There is no {'file' if 'label' in entry else 'folder'} {entry[option]}; "
                    f"check the {option} of {name}. A table has a `label`, and images have none."
                )


def all_datasets(own: Mapping[str, Mapping[str, Any]]) -> dict[str, Dataset]:
    """The user's own, and then the built-in ones from the cheapest."""
    listed = {}
    for name, entry in own.items():
        module, options = ("data.own", TEXTS) if "label" in entry else ("data.image_folder", IMAGES)
        kind = _kind(entry["path"])
        # Their size is not known before they are read, so the estimate of time leaves them out.
        listed[name] = Dataset(name, module, 0, 0, kind, options if kind == "arrays" else ())
    return {**listed, **DATASETS}


def _kind(path: str) -> str:
    is_json = re.search(r"\.(jsonl|ndjson|json)(\.(gz|xz|bz2))?$", path, re.IGNORECASE)
    return "documents" if is_json else "arrays"
