"""What is damaged or replaced on disk is noticed, and made again where it can be."""

import shutil

import pytest
from checkouts import BRIGHTNESS, runs_in

from data.order import Order
from data.preparation import prepare

RUNS, TPR = "results/smoke/tables/runs.csv", "results/smoke/tables/tpr_at_fpr.csv"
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


def test_damaged_scores_and_receipts_are_made_again_from_whole_data(checkout):
    checkout.snakemake(RUNS, **SMALL)
    before, (record,) = checkout.table(RUNS), checkout.records()
    truncate(record / "scores.npz")
    zero_the_tail(next(checkout.folder.glob("resources/prepared/*/test_inputs.npy")))
    said = checkout.snakemake(RUNS, **SMALL)
    assert f"{record.name} is damaged" in said and "is prepared again" in said
    assert checkout.table(RUNS) == before

    for receipt in checkout.folder.glob("results/smoke/receipts/*/*/*.json"):
        receipt.write_text("{}")
    checkout.snakemake(RUNS, **SMALL)
    assert checkout.table(RUNS) == before


def test_a_record_that_is_made_anew_is_drawn_anew_by_every_table_and_preset(checkout):
    checkout.add_method("random", BRIGHTNESS.replace('settings["seed"]', ""))
    config, other = {**SMALL, "methods": "random", "smoke": True}, RUNS.replace("smoke", "quick")
    checkout.snakemake(RUNS, other, **config)
    before, (record,) = checkout.table(other), checkout.records()
    shutil.rmtree(record)
    checkout.snakemake(TPR, **config)
    assert runs_in(checkout.snakemake(RUNS, other, **config)) == []
    assert checkout.table(other)[0]["auc"] == checkout.table(RUNS)[0]["auc"] != before[0]["auc"]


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


def test_a_folder_of_results_is_taken_as_typed_or_else_refused_in_words(checkout):
    checkout.snakemake("run #1/smoke/tables/runs.csv", **SMALL, results="run #1")
    assert len(checkout.records("run #1")) == 1
    (checkout.folder / "file").touch()
    for results, advice in ("a<b>", "leave them out"), ("file/below", "name another folder"):
        said = checkout.snakemake(preset="smoke", status=2, **SMALL, results=results)
        assert advice in said and "Traceback" not in said


@pytest.mark.parametrize("text", ['{"format": 1, "entr', '{"format": 1, "entries": [{}]}'])
def test_a_damaged_manifest_is_named(checkout, text):
    (checkout.folder / "published/quick").mkdir(parents=True)
    (checkout.folder / "published/quick/manifest.json").write_text(text)
    said = checkout.snakemake(preset="quick", published=True, status=2)
    assert "manifest.json is damaged" in said and "Traceback" not in said
