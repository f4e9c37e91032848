"""A user's table or JSON-lines file, named under `own_datasets` in a config file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data import backbones
from data.files.documents import save_documents
from data.files.progress import say
from data.order import DataError, Description, Order
from data.overlap import in_test_file
from data.prepared import VALIDATION_SHARE, save_split
from dtp.detector.fitting.checks import groups_in
from dtp.detector.fitting.dense import LAYERS
from dtp.detector.fitting.splits import divide
from dtp.detector.tables.labelled import Labelled, Roles
from dtp.detector.tables.source import InputError, Source, counted, listed
from dtp.detector.tables.table import cell_text
from dtp.sampling import Rows

TEST_SHARE = 0.25
SPLIT_SEED = 0  # every run and method meets the same split
CHOICES: dict[str, tuple[Any, ...]] = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    **dict.fromkeys(("no_header", "no_group"), (False, True)),
}
LICENCE = "the user's own"

Part = tuple[Labelled, Rows]


def named_errors(prepare: Callable[[Order], Description]) -> Callable[[Order], Description]:
    def named(order: Order) -> Description:
        try:
            return prepare(order)
        except (InputError, DataError, OSError) as error:
            remedy = "; check the path and its permissions" if isinstance(error, OSError) else ""
            raise DataError(f"own_datasets: {order.name}: {error}{remedy}") from None

    return named


@named_errors
def prepare(order: Order) -> Description:
    for key, choices in CHOICES.items():  # planning has checked only the keys
        if (value := order.options.get(key, choices[0])) not in choices:
            raise DataError(f"`{key}` is {value!r}; choose from {list(choices)}")
    train, test = _parts(order.options, order.folder)
    data, rows = train
    if data.source.holds_documents:
        streams = partial(_pairs, *train), partial(_pairs, *test)
        save_documents(order.folder, *streams, fold=True)
        return Description({"width": 32}, "JSON", LICENCE)
    if order.options.get("backbone"):
        texts = {}
        for split, (part, rows) in (("train", train), ("test", test)):
            save_split(order.folder, split, part.positive[rows])
            texts[split] = part.table.columns[part.table.find(*data.inputs)].take(rows).to_pylist()
        return backbones.save_features(order, backbones.load(order, text=True), texts, LICENCE)
    encoding = data.encoding(rows)
    inputs = {data: encoding.apply(data.table) for data in {train[0], test[0]}}
    for split, (data, rows) in (("train", train), ("test", test)):
        save_split(order.folder, split, data.positive[rows], inputs=inputs[data][rows])
    width = inputs[data].shape[1]
    return Description(LAYERS, f"{width:,} from {counted(len(encoding.names), 'column')}", LICENCE)


def save_validation(
    folder: Path, positive: NDArray[Any], train: Rows, times: Any, together: NDArray[Any]
) -> None:
    """Split the training rows as the test set was split off."""
    shares, times = [(VALIDATION_SHARE, VALIDATION_SHARE)], None if times is None else times[train]
    held, _ = divide(positive[train], shares, SPLIT_SEED, times, together[train])
    np.save(folder / "train_validation.npy", np.isin(np.arange(len(train)), held))


def share_to_test(options: Mapping[str, Any]) -> float:
    share = options.get("test_share", TEST_SHARE)
    if not (isinstance(share, float) and 0 < share < 1):
        raise DataError(f"`test_share` is {share!r}; give a number such as 0.25")
    if "test_path" in options and "test_share" in options:
        raise DataError("`test_path` and `test_share` both make a test set; remove one")
    return share


def _parts(options: Mapping[str, Any], folder: Path) -> tuple[Part, Part]:
    share, data = share_to_test(options), Labelled(_source(options, "path"), _roles(options))
    if options.get("backbone"):  # now, since rows are copies if their texts are
        _hide_all_but_text(data)
    together = groups_in(data).together
    if "test_path" in options:
        other = _test_file(options, data)
        train, test = _unshared_rows(data, other), np.arange(len(other.positive))
    else:
        other = data
        test, train = divide(data.positive, [(share, share)], SPLIT_SEED, data.times, together)
        data.check_parts({"test": test, "training": train})
    save_validation(folder, data.positive, train, data.times, together)
    return (data, train), (other, test)


def _source(options: Mapping[str, Any], key: str) -> Source:
    sheet, decimal, dates = (_word(options, each) for each in ("sheet", "decimal", "dates"))
    source = Source(Path(options[key]), sheet, decimal, dates, words(options, "missing"), say)
    return replace(source, no_header=bool(options.get("no_header")), option="`{}:`".format)


def _roles(options: Mapping[str, Any]) -> Roles:
    given: dict[str, Any] = {key: _word(options, key) for key in ("label", "time", "group")}
    given |= {key: words(options, key) for key in ("positive", "negative", "drop", "text")}
    return Roles(**given, no_group=bool(options.get("no_group")))


def _hide_all_but_text(data: Labelled) -> None:
    names = (
        data.roles.text or [name for name in data.inputs if name.lower() == "text"] or data.inputs
    )
    if len(names) != 1 or data.table.find(names[0]) not in data.inputs:
        raise data.source.error("a backbone reads one column of text; name it with `text:`")
    if others := [name for name in data.inputs if name != data.table.find(names[0])]:
        say(f"The backbone reads the column {names[0]!r}, and not {listed(others)}")
    data.roles = replace(data.roles, drop=[*data.roles.drop, *others])


def _test_file(options: Mapping[str, Any], data: Labelled) -> Labelled:
    source = _source(options, "test_path")
    if source.holds_documents != data.source.holds_documents:
        raise source.error("one of the two files is JSON; give both in one format")
    roles = replace(_roles(options), time=None, drop=(), no_group=True)
    try:
        other = Labelled(source, roles)
    except InputError:  # what is hidden need not be in this file, but is hidden if it is
        other = Labelled(source, replace(roles, group=None))
    other.roles = replace(other.roles, drop=data.roles.hidden)
    return other


def _unshared_rows(data: Labelled, test: Labelled) -> Rows:
    if (shared := in_test_file(data, test)).any():
        say(f"Left out of training, since the test file has them or their group: {shared.sum():,}")
    if test.source.path.samefile(data.source.path) or len(set(data.positive[~shared])) < 2:
        raise test.source.error("it repeats the training rows or their groups; give other ones")
    return np.flatnonzero(~shared)


def _word(options: Mapping[str, Any], key: str) -> str | None:
    return cell_text(options[key]) if key in options else None


def words(options: Mapping[str, Any], key: str) -> list[str]:
    """YAML makes numbers and booleans of names such as 1 and yes."""
    value = options.get(key, [])
    return [cell_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _pairs(data: Labelled, rows: Rows) -> Iterator[tuple[Any, int]]:
    return zip(data.documents(rows), data.positive[rows].astype(int).tolist(), strict=True)
