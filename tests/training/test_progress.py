import re

import toys

from dtp.trainer.progress import say
from workflow.measure import run
from workflow.running.machine import Machine


def test_progress_shows_the_loss_and_the_latest_test_result(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("dtp.trainer.progress.SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr("dtp.trainer.loop.BLOCK_SAMPLES", 64)
    data = toys.prepared(tmp_path / "toy", toys.PLAIN)
    history = run.measure_one(toys.settings_of("baseline"), data, Machine("cpu"), tmp_path).facts[
        "history"
    ]
    early, ended, within, *_ = capsys.readouterr().err.splitlines()
    tested = f"test tpr@1% {100 * history[0]['tpr_at_0.01']:.1f} at epoch 1"
    assert re.search(r"33% of 12 steps, about .* left; loss \d\.\d+$", early)
    assert ended.endswith(f"loss {history[0]['loss']:.4g}, {tested}") and within.endswith(tested)


def test_a_line_names_the_class_since_the_runs_of_many_tasks_share_a_seed(capsys):
    settings = {"dataset": "cifar100", "method": "baseline", "seed": 1}
    say(settings | {"positive": 0}, "ok")
    say(settings, "ok")
    lines = ["[cifar100 class 0 baseline seed 1] ok", "[cifar100 baseline seed 1] ok"]
    assert capsys.readouterr().err.splitlines() == lines
