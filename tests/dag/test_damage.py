"""What is damaged or replaced on disk is noticed, and made again where it can be."""

import fcntl
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from data.order import Order
from data.preparation import prepare
from dtp.records.files import DamagedError, write_text
from workflow.planning.published import read_manifest

RUNS = "results/smoke/tables/runs.csv"
SMALL = {"datasets": "fashion_mnist", "methods": "bright", "seeds": 1}


def zero_the_tail(path):
    path.write_bytes(path.read_bytes()[:-200] + bytes(200))


def truncate(path):
    path.write_bytes(path.read_bytes()[:-200])


@pytest.mark.parametrize("damage", [zero_the_tail, truncate, lambda path: path.unlink()])
@pytest.mark.parametrize("file", ["train_inputs.npy", "dataset.json"])
def test_damaged_prepared_data_are_prepared_again(tmp_path, file, damage):
    order = Order("fashion_mnist", tmp_path / "prepared", tmp_path / "downloads", smoke=True)
    path = prepare(order, "data.fashion_mnist", "arrays").folder / file
    whole = path.read_bytes()
    damage(path)
    prepare(order, "data.fashion_mnist", "arrays")
    assert path.read_bytes() == whole


def test_damaged_scores_and_receipts_are_made_again_from_whole_data(project, capsys):
    project.run(RUNS, **SMALL)
    before, (record,) = project.table(RUNS), project.records()
    truncate(record / "scores.npz")
    zero_the_tail(next(project.folder.glob("resources/prepared/*/test_inputs.npy")))
    project.run(RUNS, **SMALL)
    said = capsys.readouterr().err
    assert f"{record.name} is damaged" in said and "is prepared again" in said
    assert project.table(RUNS) == before

    for damage in "{}", "[1", "3":
        (receipt,) = project.folder.glob("results/records/receipts/*")
        receipt.write_text(damage)
        project.run(RUNS, **SMALL)
        assert project.table(RUNS) == before and receipt.read_text() != damage


def test_what_a_killed_drawing_left_is_cleared_but_not_what_a_living_one_holds(project):
    project.run(RUNS, **SMALL)
    shutil.rmtree("results/smoke/drawn")
    left, held = ((project.folder / RUNS).with_name(f".partial-{8 * x}-runs.csv") for x in "ab")
    left.write_text("half")
    with held.open("w") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX)
        project.run(RUNS, **SMALL)
    assert held.exists() and not left.exists()


def test_a_job_runs_the_code_that_it_has_hashed_whatever_is_edited_later(checkout):
    script = """
from pathlib import Path
from pkgutil import get_data
from workflow.identity import code_hash, import_as_hashed
import_as_hashed()
code_hash("baselines.bright", "dtp.trainer.fused.block")
for path in "baselines/bright.py", "dtp/trainer/fused/forward.c":
    Path(path).write_text("edited = True")
import baselines.bright
print(hasattr(baselines.bright, "edited"), b"edited" in get_data("dtp.trainer.fused", "forward.c"))
"""
    assert checkout.python("-c", script).split() == ["False", "False"]


@pytest.mark.parametrize(
    ("results", "advice"), [("a<b>", "leave them out"), ("file/below", "name another folder")]
)
def test_a_folder_of_results_that_cannot_be_is_refused(project, capsys, results, advice):
    (project.folder / "file").touch()
    with pytest.raises(SystemExit, match="2"):
        project.plan(results=results)
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("text", ['{"format": 1, "entr', '{"format": 1, "entries": [{}]}'])
def test_a_damaged_manifest_is_named(tmp_path, text):
    (tmp_path / "quick").mkdir()
    (tmp_path / "quick/manifest.json").write_text(text)
    with pytest.raises(DamagedError, match=r"manifest\.json is damaged"):
        read_manifest("quick", tmp_path)


def write_often(path):
    for _ in range(500):
        write_text(path, "whole")


def test_writers_of_one_file_do_not_clear_each_others_work(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_often, [tmp_path / "shared"] * 4))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
