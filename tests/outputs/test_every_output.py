"""What holds for all outputs: in any state, and whatever users called things."""

import re
import shlex
import shutil
import subprocess
import warnings
from dataclasses import replace
from html import unescape

import pytest
from markdown_it import MarkdownIt
from outputs.invented import DATASETS, METHODS, QUICK, Lab, rows, text

from figures import OUTPUTS, SUFFIXES
from figures.render import escaping
from figures.results import DatasetInfo, FigureOptions, MethodInfo

NAMES = [
    "<script>document.write('x')</script> &amp; &",
    "_a_ | 5% $x^2$ {#} ~ \\frac \\|",
    '=SUM(A1) "q" `c` *b* [l](u)',
    "[1] Šmídl\n# Привет 模型 🙂 -- ≠",
    "1. - two",
]
TABLES = [name for name, output in OUTPUTS.items() if output.folder == "tables"]
CAVEAT = "another positive class (6)"
CONFIG = ("seeds=2", "methods=it's $(mine)")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def visible(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Every output, smoke and partial, with awkward names for methods, data and settings."""
    lab = Lab(tmp_path_factory.mktemp("my results"), caveat=CAVEAT, network="net.py:mine")
    lab.everything(seeds=2, differences=QUICK)
    lab.seeds(NAMES[2], 2, 40, dataset="mine.v2", sizes=(20, 100), settings={"note": NAMES[1]})
    lab.absent("run", "baseline", "svhn", reason=NAMES[0])
    methods = METHODS | {NAMES[2]: MethodInfo(NAMES[2], 9)}
    methods |= {m: replace(METHODS[m], label=name) for m, name in zip(METHODS, NAMES, strict=False)}
    datasets = DATASETS | {"fashion_mnist": DatasetInfo(NAMES[3], True)}
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # such as a missing glyph, or a layout that collapsed
        return lab.make_all(
            smoke=True, partial=True, methods=methods, datasets=datasets, config=CONFIG
        )


def test_every_file_is_written_and_says_its_state(named):
    for stem in named.values():
        folder = stem.parent.name if stem.parent.name in SUFFIXES else ""
        assert sorted(p.suffix[1:] for p in stem.parent.glob(f"{stem.name}.*")) == sorted(
            SUFFIXES[folder]
        )
        for suffix in {"md", "tex", "html"} & set(SUFFIXES[folder]):
            assert "not a result. Partial" in text(stem, suffix)
        if folder:
            assert {row["state"] for row in rows(stem)} == {"smoke (not a result), partial"}


@needs("pdftotext")
def test_figures_say_their_state_and_keep_names_as_text(named):
    said = {
        name: subprocess.check_output(["pdftotext", f"{stem}.pdf", "-"], text=True)
        for name, stem in named.items()
        if stem.parent.name == "figures"
    }
    assert all("not a result. Partial" in words for words in said.values())
    assert "_a_ | 5% $x^2$ {#}" in said["roc_fashion_mnist"]
    assert "Привет" in said["roc_fashion_mnist"] and "[U+6A21]" in said["roc_fashion_mnist"]
    for name in said.keys() - {"quantile_bias", "accuracy_vs_top"}:
        assert QUICK[0] in " ".join(said[name].split())


@needs("pdftotext")
def test_every_output_shows_every_caveat(named):
    for name, stem in named.items():
        if name in ("quantile_bias", "accuracy_vs_top"):
            continue
        said = [text(stem, s) for s in SUFFIXES.get(stem.parent.name, ["html"]) if s[0] != "p"]
        if stem.parent.name == "figures":
            said.append(subprocess.check_output(["pdftotext", f"{stem}.pdf", "-"], text=True))
        for words in (" ".join(each.lower().split()) for each in said):
            assert CAVEAT in words, name
            assert "not the paper's network" in unescape(words) or name == "datasets", name


@pytest.mark.parametrize("name", [*NAMES, "- x", "---", "+", "a_b __c__", "<b>", "12) x", "x #"])
def test_markdown_shows_a_name_as_it_is(name):
    escaped, render = escaping.markdown(name), MarkdownIt("commonmark").enable("table").render
    for source in escaped, f"### {escaped}", f"- {escaped}", f"| {escaped} |\n| --- |":
        assert visible(render(source)).strip() == " ".join(name.split())


def test_no_cell_of_a_csv_is_a_formula(named):
    assert f"'{NAMES[2]}" in {row["method"] for row in rows(named["runs"])}
    for name in TABLES:
        for row in rows(named[name]):
            assert not any(re.match(r"[=+@]|-\D", cell) for cell in row.values())


@needs("pdflatex")
def test_latex_tables_compile_alone_and_inside_a_document(named, tmp_path):
    for name in TABLES:
        shutil.copy(f"{named[name]}.tex", tmp_path)
    body = "".join(rf"\input{{{name}}}" for name in TABLES)
    preamble = r"\documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs}"
    (tmp_path / "all.tex").write_text(
        rf"{preamble}\begin{{document}}{body}\typeout{{THE END}}\end{{document}}"
    )
    for file in "tpr_at_fpr", "all":
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", file]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout[-1500:]
        assert b"Overfull" not in done.stdout
    assert b"THE END" in done.stdout


def test_the_report_is_one_page_with_every_output_and_its_command(named):
    page = text(named["report"], "html")
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert "<script" not in page and "&lt;details" not in page
    assert "<details><summary>Every trial</summary>" in page
    assert all(" ".join(name.split()) in " ".join(visible(page).split()) for name in NAMES)
    commands = [shlex.split(unescape(code)) for code in re.findall("<code>(.*?)</code>", page)]
    assert {words[4].rsplit(".", 1)[0] for words in commands} == set(map(str, named.values()))
    assert all(words[5:] == ["--config", *CONFIG] for words in commands)
    assert all(fact in page for fact in ("abc1234", "0123456789abcdef", "numpy 2.0", "Some CPU"))


@pytest.mark.slow
@needs("chromium")
def test_the_report_fits_a_phone_in_a_real_browser(named, tmp_path):
    # A browser's window has a least width, so the page is measured in a narrow frame.
    page = text(named["report"], "html").replace("<details", "<details open")
    probe = """
        const inner = frames[0].document, root = inner.documentElement;
        const drawn = [...inner.images].filter(image => image.naturalWidth).length;
        document.title = `over ${root.scrollWidth - root.clientWidth}, drawn ${drawn}`"""
    source = page.replace("&", "&amp;").replace('"', "&quot;")
    frame = (
        f'<meta charset="utf-8"><iframe width="360" onload="{probe}" srcdoc="{source}"></iframe>'
    )
    (tmp_path / "frame.html").write_text(frame, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [
        "chromium",
        *options,
        f"--user-data-dir={tmp_path}",
        (tmp_path / "frame.html").as_uri(),
    ]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    figures = sum(output.folder == "figures" for output in OUTPUTS.values())
    assert re.findall("<title>(.*?)</title>", shown)[0] == f"over 0, drawn {figures}"


@pytest.mark.parametrize("name", [n for n, output in OUTPUTS.items() if output.needs])
def test_an_output_without_any_record_says_why(lab, name):
    for kind in OUTPUTS[name].needs:
        dataset = (*OUTPUTS[name].datasets, "fashion_mnist")[0]
        lab.absent(kind, "deeptoppush", dataset, status="failed", reason="the disk was full")
    stem = lab.make(name)
    suffixes = {"tables": ("md", "tex", "csv"), "figures": ("csv",), "": ("html",)}
    for suffix in suffixes[OUTPUTS[name].folder]:
        assert "failed" in text(stem, suffix)
        assert "the disk was full" in text(stem, suffix) or (name, suffix) == ("claims", "csv")
    lab.entries.clear()
    assert lab.make(name) == stem


def test_the_same_records_give_the_same_bytes(lab, monkeypatch):
    lab.seeds("baseline", 2, 2)
    lab.seeds("deeptoppush", 3, 2)
    made = []
    for date in "1000000000", "2000000000":
        monkeypatch.setenv("SOURCE_DATE_EPOCH", date)
        figure = FigureOptions(formats=("pdf", "png", "svg"))
        lab.make("report", outputs=[lab.make(n, figure=figure).name for n in ("claims", "roc")])
        made.append({path: path.read_bytes() for path in lab.root.glob("paper/**/*.*")})
    assert len(made[0]) == 8
    assert made[0] == made[1]
