import os
import re
import time

import pytest

from dtp.trainer.recipe import Recipe
from dtp.trainer.setting import SettingsError
from figures.render.wording import setting_value
from workflow.identity import ROOT
from workflow.methods import METHODS, Method
from workflow.planning import experiment, hooks
from workflow.planning.differences import differences
from workflow.planning.estimate import summary
from workflow.planning.experiment import Experiment
from workflow.planning.jobs import Jobs
from workflow.planning.plan import Plan
from workflow.receipts import Key
from workflow.running.devices import Gpu
from workflow.settings import SETTINGS, checked

RUN = Key("run", "fashion_mnist", "deeptoppush", 1)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"preset": "quik"}, "Did you mean 'quick'"),
        ({"datasets": "svhn,FashionMNIST"}, "Did you mean 'fashion_mnist'"),
        ({"methods": "apperf"}, "Did you mean 'ap_perf'"),
        ({"device": "cude"}, "Did you mean 'cuda'"),
        ({"seeds": 0}, "whole number from 1"),
        ({"seeds": "1,2"}, "whole number from 1"),
        ({"epochs": 1.5}, "whole number"),
        ({"lr": "nan"}, "above 0"),
        ({"partial": "maybe"}, "value of partial"),
        ({"datasets": ","}, "is empty"),
        ({"own_datasets": {"a/b": {"path": "x", "label": "y"}}}, "cannot name a dataset"),
        ({"own_datasets": {"mine": {"path": "x"}}}, "needs a label"),
        ({"own_datasets": {"mine": {"path": "x", "label": None}}}, "needs a label"),
        ({"own_datasets": {"mine": {"path": "x", "lable": "y"}}}, "Did you mean 'label'"),
        ({"own_datasets": {"mine": {"path": "x", "label": "y"}}}, "check the path of mine"),
        ({"datasets": "ember", "methods": "ap_perf"}, "only for arrays"),
        ({"datasets": "sandbox_reports", "methods": "random_forest", "lr": 5}, "lr would have no"),
        ({"methods": "baseline,tfco", "surrogate": "hinge"}, "surrogate would have no effect"),
        ({"optimizer": "adam", "momentum": 0.9}, "momentum would have no effect"),
        ({"optimizer": "adam", "sweep": {"momentum": [0, 0.9]}}, "momentum would have no effect"),
        ({"methods": "gradient_boosting", "trials": 3}, "no search, so trials would have no"),
        ({"methods": "gradient_boosting", "timed": True}, "no timing, so timed would have no"),
        ({"timed": False, "timing_rounds": 3}, "timing_rounds would have no effect"),
        ({"probes": 0, "probe_lr": 0.1}, "probe_lr would have no effect"),
        ({"methods": "patmat_np", "bias_batch_sizes": "16"}, "bias_batch_sizes would have no"),
        ({"datasets": "svhn", "image_size": 64}, "image_size would have no effect"),
        ({"datasets": "magic", "backbone": "other"}, "backbone would have no effect"),
        ({"datasets": "svhn", "positive": "3,10"}, "svhn has the classes 0 to 9"),
        ({"positive": "some"}, "whole number from 0"),
        ({"published": True, "positive": 6}, "Nothing is published for these classes"),
        ({"preset": "smoke", "backbone": "a/model"}, "download no model"),
        ({"grid": {"lr": [0.1]}}, "grid would have no effect"),
        ({"trials": 2, "grid": {"tau": [0.1]}}, "Unknown setting to search"),
        ({"datasets": "imagenet", "positive": 3}, "positive would have no effect"),
        ({"methods": "baseline", "sweep": {"tau": [0.1]}}, "tau would have no effect"),
        ({"sweep": {"lr": [0.1, -1]}}, "above 0"),
        ({"sweep": {"seeds": [1, 2]}}, "Unknown setting to sweep"),
        ({"sweep": {"lr": [0.1]}, "lr": 1}, "both given and swept"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(config, message):
    with pytest.raises(SettingsError, match=message):
        Plan(config.get("preset", "paper"), checked(config), [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings: {optimizer: adamw}", "Did you mean 'adam'"),
        ("datasets: {svhn: {schedule: cos}}", "Did you mean 'cosine'"),
        ("settings: {learning_rate: 0.5}", "Unknown setting 'learning_rate'"),
        ("settings: {device: cpu}", "Unknown setting 'device'"),
        ("setings: {lr: 0.5}", "Did you mean 'settings'"),
        ("grid: {lr: [0.1, fast]}", "above 0"),
        ("settings: [lr]", "not laid out"),
        ("settings: {", "not laid out"),
    ],
)
def test_a_preset_is_checked_as_the_config_is(tmp_path, monkeypatch, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    monkeypatch.setattr(experiment, "FOLDER", tmp_path)
    with pytest.raises(SettingsError, match=f"mine.yaml.*{message}"):
        experiment.load_preset("mine")


@pytest.mark.parametrize("mistake", [{"optimizer": "adamw"}, {"lr": "0.1"}, {"average": 2}])
def test_a_recipe_refuses_what_it_does_not_know(mistake):
    with pytest.raises(ValueError, match=next(iter(mistake))):
        Recipe(**mistake)


def documented(name, setting):
    values = setting.default if isinstance(setting.default, list) else [setting.default]
    default = ",".join(setting_value(value) for value in values if value is not None)
    return f"| `{name}` | {setting.values.wording} | {default and f'`{default}`'} |"


def test_the_manuals_tables_are_the_declarations():
    page = (ROOT / "docs/reference.md").read_text()
    tables = re.findall(r"\| Setting \| Values .*\n.*\n((?:\|.*\n)+)", page)
    without_meanings = [re.sub(r"(?m) [^|\n]+\. \|$", "", table) for table in tables]
    assert without_meanings == [
        "".join(f"{documented(name, s)}\n" for name, s in SETTINGS.items() if s.affects == group)
        for group in dict.fromkeys(setting.affects for setting in SETTINGS.values())
    ]


def test_tau_is_a_setting_except_where_it_names_the_method():
    jobs = Jobs("paper", checked({"tau": "0.05"}))
    taus = [
        jobs[Key("run", "ember", m, 1)].settings["tau"] for m in ("patmat_np", "patmat_np_1e-3")
    ]
    assert taus == [0.05, 0.001]


def test_more_seeds_than_are_published_get_a_note():
    def notes(seeds):
        config = {"published": True, "datasets": ["fashion_mnist"], "seeds": seeds}
        return Plan("quick", config, []).selection.notes()

    assert notes(20) == ["Of the 20 seeds asked for, FashionMNIST has 10 published."]
    assert notes(10) == []


def test_a_setting_is_recorded_only_where_it_acts():
    config = checked({"datasets": "svhn,ember", "momentum": 0.9, "trials": 0, "probes": 0})
    jobs = Plan("paper", config, []).jobs
    runs = [jobs[RUN._replace(dataset=dataset)].settings for dataset in ("svhn", "ember")]
    assert [(run["optimizer"], run["momentum"]) for run in runs] == [("sgd", 0.9), ("adam", 0)]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"device": "cuda"}, "device=cuda needs a GPU, but there is no NVIDIA driver"),
        ({"precision": "tf32"}, "precision=tf32 needs a GPU"),
        ({"precision": "tf32", "device": "cpu"}, "device=cpu gets none"),
    ],
)
def test_what_needs_a_gpu_is_refused_without_one(project, monkeypatch, capsys, config, message):
    monkeypatch.setattr(hooks, "find_gpu", lambda python: Gpu())
    with pytest.raises(SystemExit):
        project.run("results/smoke/tables/runs.csv", **config)
    assert message in capsys.readouterr().err


def test_values_take_their_types():
    raw = {"lr": "1e-3", "partial": "false", "seeds": "2", "methods": "tfco, baseline,"}
    assert checked(raw) == {
        "lr": 0.001,
        "partial": False,
        "seeds": 2,
        "methods": ["tfco", "baseline"],
    }


def test_config_beats_the_datasets_entry_which_beats_the_preset():
    def epochs(dataset, **config):
        return Jobs("paper", config)[RUN._replace(dataset=dataset)].settings["epochs"]

    assert (epochs("svhn"), epochs("imagenet"), epochs("imagenet", epochs=3)) == (200, 10, 3)


@pytest.mark.parametrize(
    ("preset", "config", "counts"),
    [("paper", {}, [200, 100]), ("quick", {}, [30, 30]), ("paper", {"probes": 300}, [300, 300])],
)
def test_a_trained_network_gets_fewer_probes_unless_the_config_sets_them(preset, config, counts):
    keys = [Key(kind, "cifar100", "deeptoppush", 1) for kind in ("tracking", "trained_tracking")]
    assert [Jobs(preset, config)[key].settings["probes"] for key in keys] == counts


def test_the_paper_preset_is_the_papers_protocol():
    jobs = Jobs("paper", {})
    keys = list(jobs.keys("run", ["fashion_mnist", "cifar100", "svhn", "3a4"]))
    keys = [key for key in keys if key.method != "tfco_authors"]
    assert len(keys) == 4 * 5 * 10
    for key in keys:
        settings = jobs[key].settings
        recipe = [settings[name] for name in ("optimizer", "lr", "epochs", "batch_size", "penalty")]
        assert recipe == ["sgd", 1e-4, 200, 32, 1e-3] and differences("run", settings) == []
    quick = differences("run", Jobs("quick", {})[RUN].settings)
    assert quick == ["epochs 20 (paper: 200)", "lr 0.001 (paper: 0.0001)"]


def test_the_side_check_of_tfco_has_five_runs_in_the_preset_paper_and_nothing_else():
    def side_checks(preset, **config):
        jobs = Jobs(preset, config)
        kinds, datasets = (
            ("run", "search", "timing", "batch_timing"),
            list(jobs.experiment.datasets),
        )
        keys = [key for kind in kinds for key in jobs.keys(kind, datasets)]
        return [jobs[key] for key in keys if key.method == "tfco_authors"]

    found = side_checks("paper", trials=2, penalty=0.5)
    assert [job.key for job in found] == [
        Key("run", "fashion_mnist", "tfco_authors", seed) for seed in range(1, 6)
    ]
    assert (found[0].settings["dual_scale"], found[0].settings["penalty"]) == (1, 0)
    assert not any(map(side_checks, set(experiment.preset_names()) - {"paper"}))


@pytest.mark.parametrize(
    ("method", "config", "expected"),
    [
        ("tfco", {"dual_scale": 1.0}, "dual_scale 1 (preset paper: 100)"),
        ("ap_perf", {"ap_solver": "package"}, "ap_solver package (preset paper: exact)"),
        ("baseline", {"flip": True}, "flip true (paper: false)"),
    ],
)
def test_only_the_papers_values_are_called_the_papers(method, config, expected):
    settings = Jobs("paper", config)[RUN._replace(method=method)].settings
    assert differences("run", settings) == [expected]


def test_an_added_methods_own_setting_is_not_called_the_papers(monkeypatch):
    monkeypatch.setitem(METHODS, "mine", Method("Mine", "baselines.sopa", {"margin": 1.0}))
    settings = Jobs("paper", {})[RUN._replace(method="mine")].settings | {"margin": 2, "epochs": 1}
    assert set(differences("run", settings)) == {"margin 2 (default: 1)", "epochs 1 (paper: 200)"}


def test_where_a_search_starts_is_no_difference_from_the_paper():
    settings = Jobs("tuned", {})[RUN._replace(kind="search")].settings
    assert differences("search", settings) == ["epochs 20 (paper: 200)", "average 0.25 (paper: 0)"]


def test_a_run_is_named_by_its_settings_alone():
    elsewhere = {"epochs": 20, "lr": 1e-3, "device": "cpu", "results": "x", "dual_scale": 1.0}
    assert Jobs("quick", {})[RUN].name == Jobs("paper", elsewhere)[RUN].name


def announced(dataset, method, kind="run", **config):
    jobs = Jobs("paper", checked({"methods": method, **config}))
    return summary([[jobs[key]] for key in jobs.keys(kind, [dataset])], 2, Gpu())


def test_long_work_is_announced_with_a_way_to_run_less():
    said = announced("svhn", "baseline")  # ten runs of 3.8 million steps of 40 ms, on two cores
    assert "roughly 9 days" in said and "preset=quick" in said
    assert announced("svhn", "baseline", "dataset") == ""


def test_the_estimate_of_a_search_reckons_with_the_backbone_and_the_tasks():
    config = {"backbone": "a/model", "positive": "all", "trials": 10}
    # Ten trials on each of ten tasks, of 312,500 steps of half a millisecond, of which the
    # tasks share four fifths.
    assert "roughly 73 minutes" in announced("cifar100", "baseline", "search", **config)


def test_a_slow_step_is_announced_however_few_there_are():
    short = {"epochs": 1, "seeds": 1}
    assert announced("magic", "ap_perf", **short) == ""
    assert "about 1 s for each step" in announced("magic", "ap_perf", **short, batch_size=256)
    assert "for each step" in announced("magic", "ap_perf", **short, ap_solver="package")
    assert "roughly 16 hours" in announced("magic", "ap_perf", batch_size=256)


def test_published_results_refuse_settings_that_would_do_nothing():
    with pytest.raises(SettingsError, match="lr would have no effect"):
        Plan("quick", {"published": True, "lr": 0.5}, [])


def test_a_preset_without_published_results_names_those_that_have_some():
    with pytest.raises(SettingsError, match=r"for any dataset in the preset smoke.*quick"):
        Plan("smoke", {"published": True}, [])


def test_a_changed_file_in_an_unpacked_archive_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("DTP_DATA", str(tmp_path))
    file = tmp_path / "ember/ember2018/test_features.jsonl"
    file.parent.mkdir(parents=True)
    states = set()
    for text in "a", "ab":
        file.write_text(text)
        states.add(Jobs("paper", {})[Key("dataset", "ember")].settings["files"])
    assert len(states) == 2


def test_a_file_that_is_replaced_by_one_of_the_same_size_and_time_is_noticed(tmp_path):
    file, states = tmp_path / "mine.csv", []
    for text in "a", "b":
        time.sleep(0.02)  # the file system's clock ticks
        file.write_text(text)
        os.utime(file, (1, 1))
        jobs = Jobs("paper", {"own_datasets": {"mine": {"path": str(file), "label": "y"}}})
        states.append(jobs[Key("dataset", "mine")].settings["files"])
    assert states[0] != states[1]


def test_another_sequence_of_datasets_is_drawn_again(tmp_path):
    def order(datasets):
        plan = Plan("quick", {"published": True, "results": str(tmp_path)}, [])
        plan.selection.datasets = datasets
        return plan.drawn_from("datasets")

    assert order(["fashion_mnist", "3a4_sample"]) != order(["3a4_sample", "fashion_mnist"])


def test_an_own_dataset_gets_the_usual_methods_and_those_of_the_preset():
    def methods(preset, **config):
        own = {"mine": {"path": "mine.csv", "label": "y"}}
        return Experiment(preset, {"own_datasets": own, **config}).methods("mine")

    usual = ["baseline", "deeptoppush", "patmat_np", "tfco", "ap_perf"]
    assert methods("quick") == methods("improved") == usual
    further = {
        "patmat_np_smooth",
        "ico",
        "sopa",
        "sopa_s",
        "gradient_boosting",
        "weighted_baseline",
    }
    assert set(methods("field")) == {*usual, *further}
    assert methods("field", methods=["sopa"]) == ["sopa"]
