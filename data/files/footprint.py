"""How much is still to be downloaded and prepared. Planning reads this, so it opens no file."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from data import DATASETS
from data.files.supplied import user_folders


def left_to_download_mb(name: str, resources: Path) -> float | None:
    """None, if the dataset has to be downloaded and its size is not known."""
    whole = DATASETS[name].download_mb if name in DATASETS else 0
    if any(map(_has_files, user_folders(name))):
        return 0
    downloads = resources / "downloads" / name
    if whole is None:
        return 0 if _has_files(downloads) else None
    entries = [path for path in downloads.glob("*") if path.exists()]
    if any(map(Path.is_dir, entries)):  # unpacked by hand
        return 0
    return max(0, whole - round(sum(path.stat().st_size for path in entries) / 1e6))


def describe_footprint(names: Iterable[str], resources: Path, records_mb: float) -> list[str]:
    """Sentences on what preparing these datasets will download, and on the disk that it takes."""
    left = {name: left_to_download_mb(name, resources) for name in names if name in DATASETS}
    prepared = {name: DATASETS[name].prepared_mb for name in left if _can_be_had(name, resources)}
    wanted = [f"{name} {_size(mb)}" for name, mb in left.items() if mb != 0]
    needed = records_mb + sum(filter(None, [*left.values(), *prepared.values()]))
    unknown = [name for name, mb in prepared.items() if mb is None or left[name] is None]
    nearest = next(path for path in (resources, *resources.absolute().parents) if path.exists())
    free = shutil.disk_usage(nearest).free / 1e6
    disk = f"Disk: about {_size(needed)}"
    disk += f", and more for {' and '.join(unknown)}" if unknown else ""
    disk += f"; {_size(free)} are free in {nearest}."
    if needed > free:
        disk += " That is too little: make room, or set `resources` and `results` to another disk."
    return [f"Downloads: {', '.join(wanted) or 'none'}.", disk]


def _can_be_had(name: str, resources: Path) -> bool:
    folders = [*user_folders(name), resources / "downloads" / name]
    return DATASETS[name].download_mb != 0 or any(map(_has_files, folders))


def _has_files(folder: Path) -> bool:
    return any(folder.glob("[!.]*"))


def _size(megabytes: float | None) -> str:
    if megabytes is None:
        return "(size unknown)"
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"{megabytes:.0f} MB"
