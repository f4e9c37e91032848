from types import SimpleNamespace

from data.files import footprint
from data.files.footprint import describe_footprint, left_to_download_mb


def test_only_what_is_not_here_is_counted(tmp_path, monkeypatch):
    monkeypatch.setenv("DTP_DATA", str(tmp_path / "mine"))
    for name, size in {"mine/cifar100/train.bin": 1, "downloads/svhn/.unfinished": 575e6}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        with (tmp_path / name).open("wb") as file:
            file.truncate(int(size))
    left = [left_to_download_mb(name, tmp_path) for name in ("cifar100", "svhn", "3a4", "own")]
    assert left == [0, 1000, None, 0]

    monkeypatch.setattr(footprint.shutil, "disk_usage", lambda _: SimpleNamespace(free=3e9))
    downloads, disk = describe_footprint(["cifar100", "svhn", "3a4", "imagenet"], tmp_path, 59)
    assert downloads == "Downloads: svhn 1.0 GB, 3a4 (size unknown)."
    assert disk.startswith("Disk: about 3.2 GB, and more for 3a4; 3.0 GB are free")
    assert "too little" in disk
    assert "too little" not in describe_footprint(["svhn"], tmp_path, 0)[1]
