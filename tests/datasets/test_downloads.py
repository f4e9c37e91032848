import hashlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from data import sources
from data.files import download, progress
from data.order import DataError, DataMissing, DataNotSupplied

CONTENT = bytes(range(256)) * 1024
PAGE = b"\n<!DOCTYPE html><html><body>Are you a robot?</body></html>"


def source(*mirrors, name="file.bin"):
    return sources.Source(name, mirrors, (hashlib.sha256(CONTENT).hexdigest(),))


def truncated(handler):
    handler.send(CONTENT[:1000], len(CONTENT))


def hang_up(handler):
    handler.close_connection = True


def files_in(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".lock")


def test_a_file_is_downloaded_once(server, order):
    wanted = source(server.offer("a", CONTENT))
    for _ in range(2):
        assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT
    assert server.asked["a"] == 1


@pytest.mark.parametrize(
    ("answer", "reason", "attempts"),
    [
        (truncated, "broke off", 3),
        (hang_up, "broke off", 3),
        (CONTENT[:-1] + b"x", "wrong checksum", 3),
        (b"", "wrong checksum", 3),
        (503, "503", 3),
        (404, "404", 1),
        (PAGE, "web page", 1),
    ],
    ids=["truncated", "hung up", "corrupt", "empty", "busy", "absent", "web page"],
)
def test_a_failure_leaves_nothing_and_says_what_to_do(server, order, answer, reason, attempts):
    address, own = server.offer("a", answer), order("d")
    with pytest.raises(DataMissing, match=reason) as caught:
        sources.obtain(source(address), own)
    assert address in str(caught.value)
    assert str(own.downloads) in str(caught.value).splitlines()[-1]
    assert server.asked["a"] == attempts
    assert files_in(own.downloads) == []


def test_a_passing_fault_is_retried(server, order):
    wanted = source(server.offer("a", truncated, 500, CONTENT))
    assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT


def test_each_mirror_is_tried(server, order, dead_address):
    answers = [404, PAGE, b"other", CONTENT]
    mirrors = [server.offer(str(i), answer) for i, answer in enumerate(answers)]
    assert sources.obtain(source(dead_address, *mirrors), order("d")).read_bytes() == CONTENT
    assert list(server.asked.values()) == [1, 1, 1, 1]


def test_offline_there_is_no_second_attempt(order, dead_address, capsys):
    with pytest.raises(DataMissing, match="no connection"):
        sources.obtain(source(dead_address), order("d"))
    assert capsys.readouterr().err.count("Downloading") == 1


def test_a_silent_server_is_given_up(server, order, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT", (4, 0.05))
    over = threading.Event()
    with pytest.raises(DataMissing, match="broke off"):
        sources.obtain(source(server.offer("a", lambda _: over.wait(30))), order("d"))
    over.set()


def test_two_at_once_download_once_and_never_see_a_part(server, order, monkeypatch):
    own, waiting, seen = order("d"), threading.Event(), []
    monkeypatch.setattr(sources, "say", lambda _: waiting.set())

    def slowly(handler):
        handler.send(CONTENT[:100_000], len(CONTENT))
        seen.extend([waiting.wait(30), sources.find(own, "*")])
        handler.wfile.write(CONTENT[100_000:])

    wanted = source(server.offer("a", slowly))
    with ThreadPoolExecutor(2) as pool:
        contents = list(pool.map(lambda _: sources.obtain(wanted, own).read_bytes(), range(2)))
    assert contents == [CONTENT, CONTENT]
    assert seen == [True, None]
    assert server.asked["a"] == 1


def test_what_a_killed_download_left_is_cleared(server, order):
    own = order("d")
    (own.downloads / ".partial-0000-file.bin").write_bytes(CONTENT[:10])
    sources.obtain(source(server.offer("a", CONTENT)), own)
    assert files_in(own.downloads) == ["file.bin"]


def test_copies_are_taken_in_the_documented_order(order, tmp_path, monkeypatch):
    own = order("d")
    roots = [tmp_path / "one", tmp_path / "two words"]
    monkeypatch.setenv("DTP_DATA", os.pathsep.join(["", "absent", *map(str, roots)]))
    for folder in [own.downloads, tmp_path / "system", roots[1] / "d", roots[0] / "d"]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "file.bin").write_bytes(CONTENT)
        assert sources.find(own, "file.bin", system=[tmp_path / "system"]).parent == folder


@pytest.mark.parametrize(("content", "reason"), [(b"half", "checksum"), (PAGE, "web page")])
def test_a_wrong_copy_is_named_and_kept(server, order, content, reason):
    own = order("d")
    copy = own.downloads / "file.bin"
    copy.write_bytes(content)
    with pytest.raises(DataError, match=reason) as caught:
        sources.obtain(source(server.offer("a", CONTENT)), own)
    assert str(copy) in str(caught.value)
    assert copy.read_bytes() == content


def test_a_failure_lists_every_file_that_is_still_needed(server, order):
    answers = {"a": CONTENT, "b": 404, "c": CONTENT}
    wanted = {name: source(server.offer(name, own), name=name) for name, own in answers.items()}
    with pytest.raises(DataMissing, match="Place b, c by hand") as caught:
        sources.find_or_obtain(wanted, order("d"))
    assert wanted["c"].mirrors[0] in str(caught.value)


def test_data_that_only_the_user_has(order):
    own = order("d")
    with pytest.raises(DataNotSupplied, match="Register first") as caught:
        sources.supplied(own, "*.csv", advice="Register first.")
    assert str(own.downloads) in str(caught.value)


def test_progress_in_a_log_is_plain_lines(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress.Progress("Reading", 2000) as counter:
        counter.update(1500)
    with progress.Progress("Listing", unit="files") as counter:
        counter.update(3)
    assert capsys.readouterr().err == "Reading: 1,500 of 2,000 rows\nListing: 3 files\n"
