import hashlib
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
        (hang_up, "broke off", 3),
        (CONTENT[:-1] + b"x", "wrong checksum", 3),
        (b"", "wrong checksum", 3),
        (503, "503", 3),
        (404, "404", 1),
        (PAGE, "web page", 1),
    ],
    ids=["hung up", "corrupt", "empty", "busy", "absent", "web page"],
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


def in_ranges(starts, most=None, content=CONTENT):
    """Honours a range and notes its start, but breaks off after `most` bytes."""

    def answer(handler):
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        starts.append(start)
        if start >= len(content):
            return handler.send_error(416)
        span = f"bytes {start}-{len(content) - 1}/{len(content)}" if start else None
        return handler.send(content[start:][:most], len(content) - start, span)

    return answer


def test_a_transfer_that_keeps_breaking_goes_on_as_long_as_it_gains(server, order):
    starts, own = [], order("d")
    wanted = source(server.offer("a", in_ranges(starts, most=50_000)), server.offer("b", 404))
    assert sources.obtain(wanted, own).read_bytes() == CONTENT
    assert starts == list(range(0, len(CONTENT), 50_000))
    assert (files_in(own.downloads), server.asked["b"]) == (["file.bin"], 0)


def test_a_server_that_ignores_the_range_starts_it_afresh(server, order):
    wanted = source(server.offer("a", truncated, CONTENT))
    assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT
    assert server.asked["a"] == 2


@pytest.mark.parametrize("obstacle", [truncated, 503, PAGE], ids=["broken", "busy", "login page"])
def test_the_next_command_goes_on_where_this_one_gave_up(server, order, obstacle):
    wanted, starts = source(server.offer("a", truncated, obstacle)), []
    with pytest.raises(DataMissing, match="1,000 bytes are kept"):
        sources.obtain(wanted, order("d"))
    server.offer("a", in_ranges(starts))
    assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT
    assert starts == [1000]


def test_a_killed_command_is_resumed(server, order):
    own, over, starts = order("d"), threading.Event(), []
    address = server.offer(
        "a", lambda h: (h.send(CONTENT[:200_000], len(CONTENT)), over.wait(60)), in_ranges(starts)
    )
    code = "import sys, pathlib; from data.files.download import download as d; "
    code += "d([sys.argv[1]], pathlib.Path(sys.argv[2]), print)"
    command = [sys.executable, "-c", code, address, own.downloads / "file.bin"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as child:
        while child.poll() is None and not any(p.stat().st_size for p in own.downloads.iterdir()):
            time.sleep(0.01)
        child.kill()
    over.set()
    assert sources.obtain(source(address), own).read_bytes() == CONTENT
    assert len(starts) == 1
    assert starts[0] > 0


def wrong_span(handler):
    handler.send(CONTENT[5000:], len(CONTENT) - 5000, f"bytes 5000-{len(CONTENT) - 1}/*")


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ([lambda h: h.send(b"x" * 1000, len(CONTENT))], [1000, 0]),
        ([lambda h: h.send(CONTENT, len(CONTENT) + 1)], [len(CONTENT)]),
        ([truncated, wrong_span], [0]),
    ],
    ids=["of another file", "whole already", "another range"],
)
def test_what_was_kept_is_checked(server, order, before, expected):
    starts = []
    wanted = source(server.offer("a", *before, in_ranges(starts)))
    assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT
    assert starts == expected


def test_a_slow_server_is_given_longer_before_it_is_given_up(server, order, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(download, "TIMEOUTS", [(4, 0.05)] * 3)
    with pytest.raises(DataMissing, match="no answer in time"):
        sources.obtain(source(server.offer("a", lambda _: over.wait(30))), order("d"))
    over.set()
    monkeypatch.setattr(download, "TIMEOUTS", [(4, 0.05), (4, 30), (4, 30)])
    slow = server.offer("b", lambda handler: (time.sleep(0.3), in_ranges([])(handler)))
    assert sources.obtain(source(slow), order("d")).read_bytes() == CONTENT


def test_a_connection_that_is_slow_to_open_is_tried_again(server, order, monkeypatch):
    connect, waits = socket.socket.connect, []

    def slow_at_first(self, address):
        waits.append(self.gettimeout())
        if len(waits) == 1:
            raise TimeoutError
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", slow_at_first)
    assert sources.obtain(source(server.offer("a", CONTENT)), order("d")).read_bytes() == CONTENT
    assert waits[0] < waits[1]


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


@pytest.mark.parametrize(
    "location", ["http://[", "http://127.0.0.1:99999/", "/caf\xe9/[", "nothing://127.0.0.1/"]
)
def test_a_malformed_redirect_leads_to_the_next_mirror(server, order, location):
    def redirect(handler):
        handler.send_response(302)
        handler.send_header("Location", location)
        handler.end_headers()

    wanted = source(server.offer("a", redirect), server.offer("b", CONTENT))
    assert sources.obtain(wanted, order("d")).read_bytes() == CONTENT
    assert server.asked == {"a": 1, "b": 1}


def test_copies_are_taken_in_the_documented_order(order, tmp_path, monkeypatch):
    own = order("d")
    roots = [tmp_path / "one", tmp_path / "two words"]
    monkeypatch.setenv("DTP_DATA", os.pathsep.join(["", "absent", *map(str, roots)]))
    for folder in [own.downloads, tmp_path / "system/d", roots[1] / "d", roots[0] / "d"]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "file.bin").write_bytes(CONTENT)
        assert sources.find(own, "file.bin").parent == folder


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
    assert list(progress.progress([bytes(1500)], "Reading", "rows", 2000, len)) == [bytes(1500)]
    assert list(progress.progress([7], "Listing", "files")) == [7]
    assert capsys.readouterr().err == "Reading: 1,500 of 2,000 rows\nListing: 1 files\n"
