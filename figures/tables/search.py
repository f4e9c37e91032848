"""The winner of each method's search, and every trial. All methods get equally many."""

from pathlib import Path

from figures.render import notes
from figures.render.table import Section, write_csv, write_table
from figures.render.wording import ABSENT, Bold, listed, percent, settings
from figures.results import Results, grouped

_WINNERS = ("Method", "Trials", "Chosen", "Partial AUC", "On the edge")
_TRIALS = ("Method", "Trial", "Settings", "Partial AUC")
_COLUMNS = ("dataset", "method", "trial", "status", "partial_auc", "winner", "settings", "source")
_REMARK = (
    "Partial AUC is the mean tpr, in percent, over the FPRs up to 1%, on a validation split of the "
    "training set. The test set plays no part. A chosen setting is on the edge if no trial lies on "
    "one side of it, so that a better value may lie beyond."
)


def make(results: Results, stem: Path) -> None:
    rows, sections = [], []
    for dataset, planned in grouped(results.of("search"), "dataset").items():
        winners, trials = [], []
        for entry in (entry for entry in planned if entry.record):
            name = notes.method_name(results, [entry])
            chosen = ["no trial succeeded", ABSENT, ABSENT]
            about = {"dataset": dataset, "method": entry.method, "source": notes.source([entry])}
            for number, trial in enumerate(entry.facts["trials"], start=1):
                is_ok, values = trial["status"] == "ok", settings(trial["settings"])
                won = is_ok and trial["settings"] == entry.facts["winner"]
                rows.append(trial | about | {"trial": number, "winner": won, "settings": values})
                area = percent(trial["partial_auc"]) if is_ok else trial["status"]
                cells = [str(number), values, area]
                trials.append([name, *(map(Bold, cells) if won else cells)])
                if won:
                    chosen = [values, area, listed(entry.facts["on_edge"]) or "none"]
            winners.append([name, str(len(entry.facts["trials"])), *chosen])
        label = results.dataset_label(dataset)
        said = notes.protocol(results, planned, by_method=False) + notes.problems(results, planned)
        sections.append(Section(label, _WINNERS, winners, said))
        if trials:
            sections.append(Section(f"{label}: every trial", _TRIALS, trials, folded="Every trial"))
    missing = notes.problems(results, results.of("search")) or ([] if rows else [notes.NO_RECORDS])
    write_csv(results, stem, rows, _COLUMNS, *missing)
    write_table(results, stem, "The search for settings", sections, _REMARK)
