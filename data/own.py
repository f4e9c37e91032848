"""A user's table or JSON-lines file, named under `own_datasets` in a config file."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from data.files.documents import save_documents
from data.order import DataError, Description, Order
from data.prepared import save_split
from dtp.detector.fitting.checks import groups_in
from dtp.detector.fitting.dense import LAYERS
from dtp.detector.fitting.splits import divide
from dtp.detector.tables.labelled import Labelled, Roles
from dtp.detector.tables.source import InputError, Source, counted
from dtp.detector.tables.table import cell_text
from dtp.sampling import Rows

TEST_SHARE = 0.25
SPLIT_SEED = 0  # every run and method meets the same split
CHOICES: dict[str, tuple[Any, ...]] = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    "no_header": (False, True),
}
LICENCE = "the user's own"

Part = tuple[Labelled, Rows]


def prepare(order: Order) -> Description:
    options, where = order.options, f"own_datasets: {order.name}"
    _check(options, where)
    try:
        train, test = _parts(options)
        if train[0].source.holds_documents:
            streams = partial(_pairs, *train), partial(_pairs, *test)
            save_documents(order.folder, *streams, fold=True)
            return Description({"width": 32}, "JSON", LICENCE)
        encoding = train[0].encoding(train[1])
        inputs = {data: encoding.apply(data.table) for data in {train[0], test[0]}}
    except (InputError, DataError) as error:
        raise DataError(f"{where}: {error}") from None
    except OSError as error:
        raise DataError(f"{where}: {error}; check the path and its permissions") from None
    for split, (data, rows) in (("train", train), ("test", test)):
        save_split(order.folder, split, data.positive[rows], inputs=inputs[data][rows])
    width = inputs[train[0]].shape[1]
    return Description(LAYERS, f"{width:,} from {counted(len(encoding.names), 'column')}", LICENCE)


def _check(options: Mapping[str, Any], where: str) -> None:
    """The values. Planning has checked the keys."""
    for key, choices in CHOICES.items():
        if options.get(key, choices[0]) not in choices:
            raise DataError(f"{where}: `{key}` is {options[key]!r}; choose from {list(choices)}")


def share_to_test(options: Mapping[str, Any]) -> float:
    share = options.get("test_share", TEST_SHARE)
    if not (isinstance(share, float) and 0 < share < 1):
        raise DataError(f"`test_share` is {share!r}; give a number such as 0.25")
    if "test_path" in options and "test_share" in options:
        raise DataError("`test_path` and `test_share` both make a test set; remove one")
    return share


def _parts(options: Mapping[str, Any]) -> tuple[Part, Part]:
    share = share_to_test(options)
    # YAML makes numbers and booleans of names such as 1 and yes.
    words = {key: cell_text(value) for key, value in options.items()}
    drop, text, missing = (_words(options.get(key, [])) for key in ("drop", "text", "missing"))
    positive, time, group = map(words.get, ("positive", "time", "group"))
    roles = Roles(words["label"], [] if positive is None else [positive], time, group, drop, text)

    def source(key: str) -> Source:
        tell = partial(print, file=sys.stderr)
        sheet, decimal, dates = map(words.get, ("sheet", "decimal", "dates"))
        reading = Source(Path(words[key]), sheet, decimal, dates, missing, tell)
        return replace(reading, no_header=bool(options.get("no_header")), option="`{}:`".format)

    data = Labelled(source("path"), roles)
    if "test_path" not in options:
        together = data.times, groups_in(data).together
        test, train = divide(data.positive, [(share, share)], SPLIT_SEED, *together)
        data.check_parts({"test": test, "training": train})
        return (data, train), (data, test)
    if source("test_path").holds_documents != data.source.holds_documents:
        raise source("test_path").error("one of the two files is JSON; give both in one format")
    other = Labelled(source("test_path"), Roles(roles.label, roles.positive, no_group=True))
    if other.source.path.samefile(data.source.path):
        raise other.source.error("it is also the training file; give another, or `test_share`")
    other.roles = data.roles  # what is hidden need not be in this file, but is hidden if it is
    return (data, np.arange(len(data.positive))), (other, np.arange(len(other.positive)))


def _words(value: Any) -> list[str]:
    return [cell_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _pairs(data: Labelled, rows: Rows) -> Iterator[tuple[Any, int]]:
    return zip(data.documents(rows), data.positive[rows].astype(int).tolist(), strict=True)
