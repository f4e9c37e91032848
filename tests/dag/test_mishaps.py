"""Missing data, crashes and kills: the rest still finishes, and the same command recovers."""

import os
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from checkouts import BRIGHTNESS

from workflow import receipts

RUNS = "results/smoke/tables/runs.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "bright", "seeds": 1}

REMOTE = """
import numpy as np
from data import sources
from data.order import Description
from data.prepared import save_split

def prepare(order):
    values = np.loadtxt(sources.obtain(sources.Source("v.txt", ("ADDRESS",), ()), order))
    for split in "train", "test":
        save_split(order.folder, split, values > 2, inputs=values[:, None])
    return Description([], "1", "none")
"""
SUPPLIED = """
from data import sources

def prepare(order):
    sources.supplied(order, "*.txt", advice="Register first.")
"""
# Seed 2 waits for the file `go`.
WAITING = BRIGHTNESS.replace(
    "    inputs =",
    """    import os, time
    open(f"started{settings['seed']}", "a").write("x")
    limit = time.time() + 120
    while settings["seed"] == 2 and not os.path.exists("go") and time.time() < limit:
        time.sleep(0.05)
    inputs =""",
)


@pytest.fixture
def address():
    class NotFound(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v.txt"
        server.shutdown()


def finished(checkout, by):
    return {row[by] for row in checkout.table(RUNS) if row["status"] == "ok"}


def missing(checkout):
    return checkout.table(RUNS)[0].get("missing", "")


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)


def test_a_missing_dataset_leaves_the_rest_and_can_be_placed_by_hand(project, address):
    project.add_dataset("remote", REMOTE.replace("ADDRESS", address))
    config, folder = {**SMALL, "datasets": "remote,fashion_mnist"}, "resources/downloads/remote"
    project.run(RUNS, **config)
    assert finished(project, "dataset") == {"fashion_mnist"}
    assert address in missing(project) and folder in missing(project)
    assert project.due(RUNS, **config) == ["remote bright 1"]

    (project.folder / folder).mkdir(parents=True, exist_ok=True)
    (project.folder / folder / "v.txt").write_text("1\n2\n3\n")
    assert project.run(RUNS, **config) == ["remote bright 1"]
    assert finished(project, "dataset") == {"remote", "fashion_mnist"} and not missing(project)
    time.sleep(0.02)  # the file system's clock ticks
    (project.folder / folder / "v.txt").write_text("1\n2\n3\n4\n")
    assert project.run(RUNS, **config) == ["remote bright 1"] and len(project.records()) == 3


def test_a_dataset_that_only_the_user_has_is_skipped_until_it_is_there(project, monkeypatch):
    project.add_dataset("private", SUPPLIED)
    config = {**SMALL, "datasets": "private"}
    table = RUNS.replace("smoke", "quick")
    project.run(table, **config)
    assert "Register first." in project.table(table)[0]["missing"]
    assert project.due(table, **config) == []
    (project.folder / "mine/private").mkdir(parents=True)
    (project.folder / "mine/private/rows.txt").touch()
    monkeypatch.setenv("DTP_DATA", str(project.folder / "mine"))
    assert project.due(table, **config) == ["private bright 1"]


def test_without_tensorflow_tfco_is_skipped_until_the_packages_change(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "baselines.tfco", raising=False)
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    config = {**SMALL, "datasets": "3a4_sample", "methods": "baseline,tfco", "timed": True}
    timing = RUNS.replace("runs", "timing")
    project.run(RUNS, timing, **config)
    assert "TFCO needs TensorFlow" in missing(project) and len(project.records(kind="timing")) == 1
    assert not project.plan(RUNS, timing, **config)[1]
    monkeypatch.setattr(receipts, "_installed_at", lambda: 1.0)
    assert project.due(RUNS, **config) == ["3a4_sample tfco 1"]


@pytest.mark.slow
def test_whatever_fails_the_table_stands_and_the_last_lines_say_why(checkout, address):
    checkout.add_method("raises", "def score(folder, settings):\n    return 1 / 0")
    checkout.add_method("dies", "import os\ndef score(*_):\n    os.kill(os.getpid(), 9)")
    checkout.add_dataset("remote", REMOTE.replace("ADDRESS", address))
    checkout.add_dataset("private", SUPPLIED)
    config = {"datasets": "fashion_mnist,remote,private", "methods": "bright,raises,dies"}
    said = checkout.snakemake(RUNS, status=1, **SMALL | config).rpartition("Not everything")[2]
    for cause in "ZeroDivisionError", "lack of memory", address, "Register first.":
        assert cause in said and cause in missing(checkout)
    assert "resources/downloads/remote" in said and said.count("\n") < 12
    assert finished(checkout, "method") == {"bright"}


@pytest.fixture
def interruptible():
    """A script's background job ignores Ctrl-C, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.slow
@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill the group", "kill snakemake"])
def test_after_a_stop_the_same_command_finishes(checkout, stop):
    checkout.add_method("waits", WAITING)
    config = {**SMALL, "methods": "waits", "seeds": 2, "stack": 2}
    first = checkout.start(RUNS, "--cores", "1", **config)
    wait_for((checkout.folder / "started2").exists, first)
    if stop == "kill snakemake":
        checkout.snakemake(RUNS, **config, partial=True)  # while the training goes on
        assert finished(checkout, "seed") == {"1"} and "pending" in missing(checkout)
        assert "still pending" in (checkout.folder / RUNS).with_suffix(".md").read_text()
        first.kill()
    else:
        os.killpg(first.pid, signal.SIGINT if stop == "ctrl-c" else signal.SIGKILL)
    first.wait()

    second = checkout.start(RUNS, **config)
    if stop == "kill snakemake":  # its job lives on, and holds the run
        assert any("waiting for it" in line for line in second.stdout)
    (checkout.folder / "go").touch()
    said = second.communicate()[0]
    first.communicate()
    assert second.returncode == 0, said
    assert finished(checkout, "seed") == {"1", "2"}
    assert "still pending" not in (checkout.folder / RUNS).with_suffix(".md").read_text()
    starts = [len((checkout.folder / f"started{seed}").read_text()) for seed in "12"]
    assert starts == [1, 1 if stop == "kill snakemake" else 2]
