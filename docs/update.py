"""Rewrite the parts of the README and of results.md that come from the published records.

Each part lies between two comments, such as <!-- table --> and <!-- end of table -->.
Run `./run python -m docs.update` after the published outputs have been drawn.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from data import DATASETS
from figures import paper
from figures.claims import judged_claims
from figures.render.wording import ABSENT, percent, quantity
from figures.report.answers import RANKING_TOPICS, headline, lacking
from figures.stats.summary import PAPER_METRICS
from workflow.draw import results_for
from workflow.methods import METHODS
from workflow.planning.plan import Plan

ROOT = Path(__file__).parents[1]
LABELS = {name: method.label for name, method in METHODS.items()} | paper.LABELS
LABELS |= {name: dataset.label for name, dataset in DATASETS.items()}


def read(preset: str, output: str) -> pd.DataFrame:
    (path,) = ROOT.glob(f"published/{preset}/*/{output}.csv")
    return pd.read_csv(path)


def markdown(cells: dict[str, dict[str, str]], corner: str = "Method") -> str:
    """A table from its cells, by row and then by column."""
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows: list[Iterable[str]] = [[corner, *columns], ["---", *["--:"] * len(columns)]]
    rows += [[name, *(row.get(c, ABSENT) for c in columns)] for name, row in cells.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def answer() -> str:
    results = results_for(Plan("paper", {"published": True}, []), "claims")
    return "\n".join([f"**{headline(results, judged_claims(results))}**", *lacking(results)])


def main_table() -> str:
    cells: dict[str, dict[str, str]] = {}
    for row in read("paper", "tpr_at_fpr").to_dict("records"):
        for key, name in zip(PAPER_METRICS, ("top", "1%"), strict=True):
            text = f"{percent(row[f'{key}_mean'])} ({percent(row[f'paper_{key}_mean'])})"
            cells.setdefault(LABELS[row["method"]], {})[f"{LABELS[row['dataset']]}, {name}"] = text
    return markdown(cells)


def leads(preset: str, *topics: str) -> str:
    cells: dict[str, dict[str, str]] = {}
    claims = read(preset, "claims").dropna(subset="ours")
    for row in claims[claims.topic.isin(topics)].to_dict("records"):
        if found := re.fullmatch(r"DeepTopPush beats (.*) at (?:an FPR of )?(.*)", row["claim"]):
            ours, theirs = (quantity(row[key], "points") for key in ("ours", "paper"))
            name = f"{found[1]}, {LABELS[row['dataset']]}"
            cells.setdefault(name, {})[f"At {found[2]}"] = f"{ours} ({theirs}), {row['verdict']}"
    return markdown(cells, "Over")


def field() -> str:
    cells: dict[str, dict[str, str]] = {"BaseLine": {}}
    for row in read("field", "leaderboard").to_dict("records"):
        is_base = row["method"] == "baseline"
        text = percent(row["pauc_0.01_mean"]) if is_base else quantity(row["lead"], "points")
        text = f"**{text}**" if row["lead_p_value"] < 0.05 else text
        cells.setdefault(LABELS[row["method"]], {})[LABELS[row["dataset"]]] = text
    return markdown(cells)


PARTS: dict[str, dict[str, Callable[[], str]]] = {
    "README.md": {"answer": answer, "table": main_table},
    "docs/results.md": {
        "leads": lambda: leads("paper", *RANKING_TOPICS),
        "below 1%": lambda: leads("paper", "Best below 1%"),
        "tuned": lambda: leads("tuned", "Accuracy"),
        "field": field,
    },
}


def updated(page: str) -> str:
    text = (ROOT / page).read_text("utf-8")
    for name, make in PARTS[page].items():
        start, end = f"<!-- {name} -->", f"<!-- end of {name} -->"
        before, _, after = re.split(f"{start}|{end}", text)
        text = f"{before}{start}\n\n{make()}\n\n{end}{after}"
    return text


if __name__ == "__main__":
    for page in PARTS:
        (ROOT / page).write_text(updated(page), "utf-8")
