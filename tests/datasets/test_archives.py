import re
import tarfile

import numpy as np
import pytest

from data.files import archives
from data.order import DataError
from tests.datasets.packing import pack, tar_bytes

FILES = {"set/a.bin": np.random.default_rng(0).bytes(4096), "set/b.txt": b"one\ntwo\n"}
ARCHIVES = ["x.zip", "x.tar", "x.tar.gz", "x.tar.bz2", "x.tar.xz"]


def read(path):
    return {name: stream.read() for name, stream in archives.members(path)}


@pytest.mark.parametrize("name", [*ARCHIVES, "folder"])
def test_every_form_gives_the_same_members(tmp_path, name):
    clutter = {"__MACOSX/set/a.bin": b"", "set/._a.bin": b"", ".DS_Store": b""}
    assert read(pack(tmp_path / name, FILES | clutter)) == FILES


def test_an_archive_that_a_browser_decompressed_keeps_working(tmp_path):
    (tmp_path / "x.tar.gz").write_bytes(tar_bytes(FILES))
    assert read(tmp_path / "x.tar.gz") == FILES


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_cut_anywhere_is_named(tmp_path, name):
    path = pack(tmp_path / name, FILES)
    whole = path.read_bytes()
    end = 6 * 1024 if name == "x.tar" else len(whole)  # a tar is padded after its end mark
    for size in [*range(0, end, 256), end - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(DataError, match=re.escape(str(path))):
            read(path)


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_flipped_bit_is_noticed(tmp_path, name):
    path = pack(tmp_path / name, FILES)
    content = bytearray(path.read_bytes())
    content[4608 if name == "x.tar" else 2000] ^= 1  # a plain tar checks its headers only
    path.write_bytes(content)
    with pytest.raises(DataError, match="damaged"):
        read(path)


@pytest.mark.parametrize("name", ["x.zip", "x.tar.gz"])
@pytest.mark.parametrize("member", ["../a", "set/../../a", "/a", "..\\a", "C:/a"])
def test_a_member_may_not_leave_its_folder(tmp_path, name, member):
    path = pack(tmp_path / name, FILES | {member: b""})
    with pytest.raises(DataError, match=f"{re.escape(str(path))} has a member that would leave"):
        read(path)


def test_a_link_may_not_leave_its_folder(tmp_path):
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        link = tarfile.TarInfo("a")
        link.type, link.linkname = tarfile.SYMTYPE, "../elsewhere"
        archive.addfile(link)
    with pytest.raises(DataError, match="would leave its folder"):
        read(tmp_path / "x.tar")


def test_the_callers_own_errors_are_not_blamed_on_the_file(tmp_path):
    with pytest.raises(OSError, match="disk"), archives.opened(pack(tmp_path / "x.zip", FILES)):
        raise OSError("the disk is full")


def test_extents_reach_into_nested_tars(tmp_path):
    path = pack(tmp_path / "x.tar", {"c": b"plain", "inner.tar": tar_bytes(FILES)})
    whole = path.read_bytes()
    found = {name: whole[start : start + size] for name, start, size in archives.extents(path)}
    assert found == {"c": b"plain"} | {f"inner/{name}": own for name, own in FILES.items()}
