"""Whatever a preparation reads is watched, at any depth."""

import time

import pytest

from data.files import supplied
from data.files.supplied import changed_since, file_states
from tests.datasets.packing import pack

CHANGES = {
    "moved": lambda root: (root / "a/b/c/cat/1.png").rename(root / "a/b/c/dog/1.png"),
    "folder moved": lambda root: (root / "a/b/c/cat").rename(root / "a/b/c/dog/cat"),
    "rewritten": lambda root: (root / "a/b/c/cat/1.png").write_bytes(b"3"),
    "removed": lambda root: (root / "a/b/c/cat/1.png").unlink(),
    "behind a link": lambda root: (root / "a/link/d/4.png").write_bytes(b"5"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_deep_in_a_folder_is_noticed(tmp_path, monkeypatch, change):
    root = pack(tmp_path / "data/pets", {"a/b/c/cat/1.png": b"1", "a/b/c/dog/2.png": b"2"})
    (root / "a/link").symlink_to(pack(tmp_path / "elsewhere", {"d/4.png": b"4"}))
    (root / "a/b/loop").symlink_to(root / "a")
    (root / "a/broken").symlink_to(tmp_path / "nothing")
    (marker := tmp_path / "marker").touch()
    monkeypatch.setattr(supplied, "SYSTEM", tmp_path / "data")

    def states():
        return file_states("own", [root]), file_states("pets", [])

    before = states()
    time.sleep(0.02)  # a file's clock ticks coarsely
    (root / ".DS_Store").touch()
    assert (len(before[0]), states(), changed_since(root, marker)) == (3, before, False)
    CHANGES[change](root)
    assert all(new != old for new, old in zip(states(), before, strict=True))
    assert changed_since(root, marker)
