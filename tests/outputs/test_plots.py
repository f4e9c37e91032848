import re

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from outputs.committed import published
from outputs.invented import METHODS, TIED, rows, text
from scipy import stats

from dtp.metrics import tpr_at_fpr, tpr_at_top
from dtp.records.pictures import PICTURES, write_pictures
from figures.render import style
from figures.results import FigureOptions, Results


@pytest.fixture
def drawn(monkeypatch):
    """The figures that were made, caught in place of rendering them."""
    figures, save = [], Figure.savefig

    def keep(figure, path, **_):
        figures.append(figure)
        save(Figure(figsize=(0.1, 0.1)), path)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def test_the_roc_curve_steps_through_the_tables_values(lab, drawn):
    for method in "baseline", "deeptoppush", "patmat_np":
        lab.seeds(method, 2.5, 3, sizes=(300, 23_456))
    points, table = rows(lab.make("roc")), rows(lab.make("tpr_at_fpr"))
    (axes,) = drawn[0].axes
    assert (axes.get_xscale(), axes.get_xlim()) == ("log", (1 / 23_456, 1))
    for line, row in zip(axes.lines, table, strict=True):
        x, y = line.get_xydata().T
        assert not np.any((np.diff(x) > 0) & (np.diff(y) > 0))  # no slanted piece
        for fpr, key in (1 / 23_456, "tpr_at_top_mean"), (0.01, "tpr_at_0.01_mean"):
            assert y[x <= fpr][-1] == pytest.approx(100 * float(row[key]))
    marked = [line.get_xdata()[line.get_markevery()] for line in axes.lines[1:]]
    assert np.concatenate(marked).tolist() == [1 / 23_456, 234 / 23_456]
    assert axes.lines[0].get_marker() == "None"
    for point in points[::50]:
        runs = [entry.arrays for entry in lab.entries if entry.method == point["method"]]
        tprs = [tpr_at_fpr(**run, fpr=int(point["false_positives"]) / 23_456) for run in runs]
        assert float(point["tpr_mean"]) == pytest.approx(np.mean(tprs))
        assert float(point["tpr_std"]) == pytest.approx(np.std(tprs, ddof=1))


def test_curves_stop_where_the_test_set_does(lab, drawn):
    lab.seeds("patmat_np_1e-3", 2, 1, sizes=(30, 80))
    lab.run("deeptoppush", np.zeros(30), np.zeros(80), status="collapsed")
    points = rows(lab.make("roc"))
    assert min(float(point["fpr"]) for point in points) == 1 / 80
    assert {point["is_target"] for point in points if point["method"] != "deeptoppush"} == {"0"}
    said = " ".join(note.get_text() for note in drawn[0].texts)
    assert "lies beyond what this test set can measure" in said
    assert "DeepTopPush on FashionMNIST: collapsed" in said
    assert {row["quantity"] for row in rows(lab.make("learning"))} == {"tpr_at_top", "auc", "loss"}


def test_figure_1_is_good_to_a_hundredth(lab, drawn):
    found = {int(row["batch_size"]): float(row["mean"]) for row in rows(lab.make("quantile_bias"))}
    assert {10, 30, 100, 500, 1000} <= found.keys()
    x = np.linspace(-2, 7, 4001)

    def order_statistic(rank, size):
        density = stats.beta.pdf(stats.norm.cdf(x), rank, size + 1 - rank) * stats.norm.pdf(x)
        return np.trapezoid(x * density, x)

    for size, mean in found.items():
        rank, rest = divmod(1 + 0.99 * (size - 1), 1)
        exact = (1 - rest) * order_statistic(rank, size) + rest * order_statistic(rank + 1, size)
        assert mean == pytest.approx(exact, abs=0.01)


def test_figure_2_computes_its_percentages_from_its_points(lab, drawn):
    points, measured = rows(lab.make("accuracy_vs_top")), []
    for axes in drawn[0].axes:
        own = [point for point in points if axes.get_ylabel().startswith(point["classifier"])]
        labels, scores = (np.array([float(p[key]) for p in own]) for key in ("label", "score"))
        accuracy = max(((scores > cut) == labels).mean() for cut in scores)
        top = tpr_at_top(labels, scores)
        assert axes.get_ylabel().endswith(f"Accuracy {accuracy:.1%}\nTop {top:.0%}")
        measured.append((accuracy, top))
    assert measured[0][0] > measured[1][0]
    assert measured[0][1] < measured[1][1]


def test_the_csv_holds_what_the_records_hold(lab, drawn):
    lab.everything(seeds=2)
    molecules = rows(lab.make("molecules"))
    first = next(entry for entry in lab.entries if entry.dataset == "3a4_sample")
    assert [float(row["activity"]) for row in molecules] == pytest.approx(first.arrays["activity"])
    probes = rows(lab.make("threshold_tracking"))
    assert (len(probes), sum(not probe["angle"] for probe in probes)) == (240, 4)
    assert rows(lab.make("bias_by_batch"))[0]["gradient_bias"] == "1"
    steps = rows(lab.make("timing_by_batch"))
    slow = [
        r["seconds_per_step"] for r in steps if (r["method"], r["variant"]) == ("ap_perf", "paper")
    ]
    assert slow == ["0.075", "0.3", "1.2", "4.8"]
    losses = [row for row in rows(lab.make("learning")) if row["quantity"] == "loss"]
    assert (len(losses), losses[1]["epoch"], losses[1]["mean"]) == (30, "2", "0.5")


def test_methods_differ_without_colour(tmp_path):
    methods = {str(place): type(METHODS["tfco"])("", place) for place in range(40)}
    looks = [style.marked_line(Results("", [], methods, {}, tmp_path), name) for name in methods]
    assert len({look["linestyle"] for look in looks[:8]}) == 8
    assert all(len({look[key] for look in looks[:17]}) == 17 for key in ("color", "marker"))
    assert len({(look["linestyle"], look["marker"]) for look in looks}) == 40


def test_our_leads_get_an_interval_only_from_five_seeds(lab, drawn):
    for method, shift, seeds in ("baseline", 2, 5), ("deeptoppush", 3, 5), ("tfco", 2.5, 4):
        lab.seeds(method, shift, seeds)
    found = {row["rival"]: row for row in rows(lab.make("leads")) if row["level"] == "top"}
    claimed = rows(lab.make("claims"))[0]
    assert all(found["baseline"][key] == claimed[key] for key in ("ours", "low", "high", "paper"))
    assert found["tfco"]["ours"] and not found["tfco"]["low"] and found["tfco"]["paper_low"]
    assert found["ap_perf"]["paper"] and not found["ap_perf"]["ours"]


def test_a_figure_fits_another_paper_and_takes_its_fonts_only_if_asked(lab, monkeypatch, tmp_path):
    lab.seeds("baseline", 2, 2)

    def svg(**options):
        figure = FigureOptions(formats=("svg",), **options)
        return text(lab.make("roc", figure=figure), "svg")

    usual = svg()
    assert "one standard deviation" in usual and "DejaVuSerif" not in usual
    rc = tmp_path / "matplotlibrc"
    rc.write_text(
        "font.family: DejaVu Serif\nfont.size: 10\nlegend.fontsize: 6\nlines.linewidth: 9"
    )
    monkeypatch.setenv("MATPLOTLIBRC", str(rc))
    with mpl.rc_context(fname=rc):
        assert svg() == usual
        own = svg(width=3.25, footnote=False, own_fonts=True)
    assert 'width="234pt"' in own and "DejaVuSerif" in own and "DejaVuSans" not in own
    assert "one standard deviation" not in own and "stroke-width: 9" not in own
    scales = dict(re.findall(r"<!-- (.*) -->\s*<g transform.*scale\((\S+)", own))
    assert (scales["False positive rate"], scales["BaseLine"]) == ("0.1", "0.06")  # points / 100


def test_figure_5_draws_ranks_and_a_trained_start_only_where_records_have_them(lab, drawn):
    lab.make(
        "threshold_tracking",
        entries=[e for e in published("quick").entries if e.kind == "tracking"],
    )
    lab.tracking("deeptoppush", 0.6, (10, 60))
    lab.tracking("deeptoppush", 0.1, (10, 60), kind="trained_tracking")
    lab.make("threshold_tracking")
    assert [len(figure.axes) for figure in drawn[::2]] == [2, 6]


def test_the_threshold_by_rate_is_the_median_rank_as_a_share_of_the_negatives(lab, drawn):
    for seed in 1, 2, 3:
        lab.rates("deeptoppush", seed, {1e-6: 10, 1e-3: 1000})
    assert [row["median_rank"] for row in rows(lab.make("threshold_by_rate"))][:3] == [
        "10",
        "1000",
        "20",
    ]
    (axes,) = drawn[0].axes
    assert axes.lines[0].get_xydata().tolist() == [[1e-6, 20 / 50_000], [1e-3, 2000 / 50_000]]
    assert {note.get_text(): note.get_position()[0] for note in axes.texts} == {
        "paper": 1e-4,
        "quick": 1e-3,
    }


def test_the_threshold_by_rate_says_which_seeds_diverged_and_at_which_rate(lab, drawn):
    lab.rates("deeptoppush", 1, {1e-6: 10, 1e-2: 1000})
    for seed in 2, 3:
        lab.rates("deeptoppush", seed, {1e-6: 10}, lost=[1e-2], status="diverged")
    lab.make("threshold_by_rate")
    said = " ".join(note.get_text() for note in drawn[0].texts)
    assert "At 1e-02, 2 of the 3 runs diverged" in said and "At 1e-06" not in said
    assert "DeepTopPush (rate tracking, seeds 2, 3) on FashionMNIST: diverged." in said


def test_the_top_negatives_are_counted_over_runs_and_shown_where_a_record_has_them(lab, drawn):
    images = np.arange(6, dtype=np.uint8).reshape(6, 1, 1, 1)
    for seed, negatives in enumerate(([1, 5, 4, 0], [1, 4, 0, 5]), start=1):
        lab.run("baseline", [9, 9], negatives, seed=seed)
    write_pictures(lab.entries[0].record / PICTURES, images, [lab.entries[0].arrays], 2)
    found = [(row["row"], row["share"]) for row in rows(lab.make("top_negatives"))]
    assert found == [("3", "0.5"), ("4", "0.25"), ("5", "0.25")]
    assert [axes.images[0].get_array().item() for axes in drawn[0].axes[0].child_axes] == [3, 4]


@pytest.mark.parametrize("preset", ["paper", "quick", "tuned", "improved"])
def test_the_published_top_negatives_have_their_pictures(lab, drawn, preset):
    places = rows(lab.make("top_negatives", entries=published(preset).entries))
    assert len(drawn[0].axes[0].child_axes) == min(10, len(places))


def test_a_sweep_gives_each_cell_its_results_over_the_seeds(lab, drawn):
    for surrogate, caught in ("quadratic", (10, 30)), ("hinge", (50, 50)):
        for seed, count in enumerate(caught, start=1):
            scores, cell = np.repeat([2, 0], [count, 100 - count]), {"surrogate": surrogate}
            lab.run(
                "deeptoppush",
                scores,
                TIED,
                kind="sweep",
                seed=seed,
                cell=cell,
                settings=cell,
            )
        lab.run("baseline", [2, 0], TIED, kind="sweep", cell=cell)
    table = text(lab.make("sweep"))
    assert "| DeepTopPush | surrogate quadratic | 2 | 20.0 ± 14.1 |" in table
    assert "BaseLine does not take surrogate." in table and "DeepTopPush does not" not in table
    assert rows(lab.make("sweep_plot")) == rows(lab.make("sweep"))
    assert drawn[0].axes[0].lines[1].get_xydata().tolist() == [[0, 20], [1, 50]]


def test_a_sweeps_figure_draws_repeated_runs_once_and_names_a_failed_cell(lab, drawn):
    for tau, status in (0.01, "ok"), (0.1, "collapsed"):
        cell = {"lr": 0.1, "tau": tau}
        lab.seeds("baseline", 1, 2, kind="sweep", cell=cell, settings={"lr": 0.1})
        lab.seeds("patmat_np", 1, 2, kind="sweep", cell=cell, settings=cell, status=status)
    lab.make("sweep_plot")
    names = [line.get_label() for line in drawn[0].axes[0].lines]
    assert names == ["BaseLine", "Pat&Mat-NP, tau 0.01", "Pat&Mat-NP, tau 0.1"]
    said = " ".join(note.get_text() for note in drawn[0].texts)
    assert "Pat&Mat-NP at lr 0.1, tau 0.1: 2 (2 failed)" in said
