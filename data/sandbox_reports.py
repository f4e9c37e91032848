"""Sandbox reports of Windows programs, which the user supplies: malicious against benign."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from data import sources
from data.files.documents import save_documents
from data.generated import generated_reports, smoke_data
from data.order import DataError, Description, Order
from dtp.hmil.reading import read_numbered

NETWORK = {"width": 32, "dropout": 0.5}
TEST_EVERY = 4
MASK = "sample"
_SHORT = 6  # the characters that an 8.3 name keeps
SMOKE_ROWS = {"train": 192, "test": 200}  # enough negatives to measure an FPR of 1%

LAYOUT = '{"label": 0 or 1, "report": {"processes": [{"threads": [{"calls": [{"op": ...}]}]}]}}'
_ADVICE = f"sandbox_reports needs a file reports.jsonl, with one report a line:\n  {LAYOUT}"
_FILES = [f"{name}.jsonl{end}" for name in ("reports", "*") for end in ("", ".xz", ".gz", ".bz2")]


def prepare(order: Order) -> Description:
    path = None if order.smoke else sources.supplied(order, *_FILES, advice=_ADVICE)
    calls: dict[str, list[Counter[str]]] = {}

    def stream(split: str) -> Iterator[tuple[Any, int]]:
        calls[split] = []
        for where, row in _rows(path, split):
            calls[split].append(_call_names(row, where))
            yield masked(row["report"]), int(row["label"])

    save_documents(order.folder, partial(stream, "train"), partial(stream, "test"))
    _save_counts(order.folder, calls)
    if order.smoke:
        return Description(NETWORK, "nested JSON", "MIT", smoke_data.CAVEAT)
    return Description(NETWORK, "nested JSON", "supplied by the user")


def _rows(path: Path | None, split: str) -> Iterator[tuple[str, Any]]:
    """A split's rows, each after where it is from. Without a file they are generated."""
    if path is None:
        for row in generated_reports.rows(SMOKE_ROWS[split], seed=int(split == "test")):
            yield "generated", row
        return
    for count, (line, row) in enumerate(read_numbered(path), 1):
        if (count % TEST_EVERY == 0) == (split == "test"):
            yield f"{path}, line {line}", row


def _call_names(row: Any, where: str) -> Counter[str]:
    """Count a row's calls by name, which also checks its layout."""
    try:
        if row["label"] in (0, 1, "0", "1") and isinstance(row["report"]["processes"], list):
            return Counter(
                str(call.get("op"))
                for process in row["report"]["processes"]
                for thread in process.get("threads") or ()
                for call in thread.get("calls") or ()
            )
    except (AttributeError, KeyError, TypeError):
        pass
    raise DataError(f"{where}: mend or remove it, since a line must be\n  {LAYOUT}")


def _save_counts(folder: Path, calls: dict[str, list[Counter[str]]]) -> None:
    """For the random forest: a column for each call name of the training set."""
    names = sorted(set[str]().union(*calls["train"]))
    for split, reports in calls.items():
        counts = np.array([[report[name] for name in names] for report in reports], np.int32)
        np.save(folder / f"{split}_counts.npy", counts, allow_pickle=False)


def masked(report: dict[str, Any]) -> dict[str, Any]:
    """A copy with `MASK` for the first process's file name and MD5, which give the label away."""
    target = report["processes"][0] if report["processes"] else {}
    filename, md5 = (str(target.get(key) or "") for key in ("filename", "md5"))
    # A file called "calls.exe" must not rename the report's keys, so they lose only the MD5.
    mask, mask_key = _masker(filename, md5), _masker("", md5)

    def copy(value: Any) -> Any:
        if isinstance(value, str):
            return mask(value)
        if isinstance(value, dict):
            return {mask_key(key): copy(child) for key, child in value.items()}
        return [copy(item) for item in value] if isinstance(value, list) else value

    return dict(copy(report))


def _masker(filename: str, md5: str) -> Callable[[str], str]:
    path = PureWindowsPath(filename)
    forms = []
    for stem in sorted({path.stem.lower(), md5.lower()} - {""}):
        if re.fullmatch(r"[0-9a-f]{32}", stem):
            # Nothing else looks like a hash, so it counts inside a word, and when cut short.
            forms += [stem[:8] + "".join(f"(?:{digit}" for digit in stem[8:]) + ")?" * 24]
        else:
            forms += [rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])"]
        # Windows's short names: ABCDEF~1, and from the fifth alike AB12CD~1.
        forms += [rf"\b(?:{re.escape(stem[:_SHORT])}|{re.escape(stem[:2])}[0-9a-f]{{4}})~\d+"]
    if not forms:
        return str
    ending = rf"(?:{re.escape(path.suffix)}(?![a-z]))?" if path.suffix else ""
    pattern = re.compile(f"(?:{'|'.join(forms)}){ending}", re.IGNORECASE)
    return cache(partial(pattern.sub, MASK))
