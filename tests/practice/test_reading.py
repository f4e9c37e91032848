"""Files as people save them give what a clean one gives, and ambiguous ones a message."""

import bz2
import gzip
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest

from dtp.detector.tables.dates import is_day_first, read_dates, read_times
from dtp.detector.tables.kinds import kind_of
from dtp.detector.tables.labelled import Labelled, Roles
from dtp.detector.tables.labels import read_labels
from dtp.detector.tables.numbers import read_numbers
from dtp.detector.tables.reading import read_table, stream_table
from dtp.detector.tables.source import InputError, Source
from dtp.detector.tables.workbook import read_workbook


def csv(frame, **options):
    return frame.to_csv(**{"index": False, **options})


def with_row(frame, row):
    lines = csv(frame).splitlines()
    return "\n".join([*lines[:3], row, *lines[3:]])


def dated(frame, style):
    return csv(frame.assign(day=pd.to_datetime(frame.day).dt.strftime(style)))


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "stated separator": lambda f: "sep=;\n" + csv(f, sep=";"),
    "byte-order mark": lambda f: csv(f).encode("utf-8-sig"),
    "utf-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "utf-16 without a mark": lambda f: csv(f).encode("utf-16-be"),
    "windows-1252": lambda f: csv(f).encode("cp1252"),
    "utf-32": lambda f: csv(f).encode("utf-32"),
    "zeros at the end": lambda f: csv(f) + "\0" * 500,
    "bzip2": lambda f: bz2.compress(csv(f).encode("cp1252")),
    "two rows of header": lambda f: "Key,,Money,,Place,,,fraud\n" + csv(f).replace("fraud", "", 1),
    "decomposed accents": lambda f: unicodedata.normalize("NFD", csv(f)),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r"),
    "titles": lambda f: "Fraud\nExported, by me\n\n" + csv(f),
    "padded titles": lambda f: "Fraud;;;;;;;\n;;;;;;;\n" + csv(f, sep=";", decimal=","),
    "blank rows": lambda f: with_row(f, "\n  \n,,,,,,,") + "\n\n",
    "spaces": lambda f: csv(f, quoting=1).replace(",", " , "),
    "full stops": lambda f: csv(f).replace("Köln", "Köln.", 5),
    "capitals": lambda f: csv(f).upper(),
    "reversed columns": lambda f: csv(f.iloc[:, ::-1]),
    "pandas' index": lambda f: csv(f, index=True),
    "R's row numbers": lambda f: csv(f.set_axis(f.id), index=True, index_label=False, sep="\t"),
    "R's row names": lambda f: csv(f.set_axis("r" + f.note), index=True, index_label=False),
    "trailing separator below the header": lambda f: csv(f, lineterminator=",\n").replace(
        ",\n", "\n", 1
    ),
    "trailing separator": lambda f: csv(f, lineterminator=",\n"),
    "NA": lambda f: csv(f, na_rep="NA"),
    "yes and no": lambda f: csv(f.assign(fraud=np.where(f.fraud, "Yes", "no"))),
    "TRUE and FALSE": lambda f: csv(f.assign(fraud=np.where(f.fraud, "TRUE", "FALSE"))),
    "-1 and 1": lambda f: csv(f.assign(fraud=2.0 * f.fraud - 1)),
    "booleans as digits": lambda f: csv(f.assign(abroad=f.abroad * 1)),
    "dollars": lambda f: csv(f.assign(amount=f.amount.map("${:,.2f}".format))),
    "euros": lambda f: csv(f.assign(amount=f.amount.map(european) + " €"), sep=";", decimal=","),
    "day first": lambda f: dated(f, "%d/%m/%Y"),
    "month first": lambda f: dated(f, "%m/%d/%y 12:00 AM"),
    "month's name": lambda f: dated(f, "%d %b %Y"),
}


def saved(tmp_path, content, name="data.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(tmp_path / name, **options)


def seen_by_the_network(source):
    data = Labelled(source, Roles("fraud"))
    encoding = data.encoding(np.arange(0, len(data.positive), 3))
    assert len(encoding.columns) == 6
    return np.column_stack([data.positive, encoding.apply(data.table)])


@pytest.fixture(scope="module")
def frame(payments):
    return payments(120)


@pytest.fixture(scope="module")
def clean(frame, tmp_path_factory):
    return seen_by_the_network(saved(tmp_path_factory.mktemp("clean"), csv(frame)))


@pytest.mark.parametrize("way", SAVED)
def test_text_files(way, frame, clean, tmp_path):
    np.testing.assert_array_equal(seen_by_the_network(saved(tmp_path, SAVED[way](frame))), clean)


def test_typed_files(frame, clean, tmp_path):
    typed = frame.assign(day=pd.to_datetime(frame.day), city=frame.city.astype("category"))
    typed.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Payments"]}).to_excel(book, sheet_name="Notes")
        typed.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in ("a.parquet", "a.xlsx"):
        np.testing.assert_array_equal(seen_by_the_network(Source(tmp_path / name)), clean)


def test_two_sheets_with_the_table_need_a_choice(frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        frame[:5].to_excel(book, sheet_name="May")
        frame[:7].to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        read_table(Source(tmp_path / "a.xlsx"), ["fraud"])
    assert len(read_table(Source(tmp_path / "a.xlsx", sheet="June"), ["fraud"])) == 7


def test_what_is_skipped_is_told(frame, tmp_path):
    notes = []
    seen_by_the_network(saved(tmp_path, "Report\n" + with_row(frame, ""), tell=notes.append))
    for words in ("header is row 2", "1 blank row", "left out 'id'"):
        assert any(words in note for note in notes)


def test_a_spreadsheets_numbers_for_dates_get_a_note(frame, tmp_path):
    notes, serials = [], frame.assign(day=45_000 + frame.index // 4)
    seen_by_the_network(saved(tmp_path, csv(serials), tell=notes.append))
    assert any("'day' is read as numbers" in note for note in notes)


AMBIGUOUS = {
    r"column 'fraud'.*'bad'.*--positive": lambda f: csv(
        f.assign(fraud=np.where(f.fraud, "bad", "ok"))
    ),
    r"'n' \(\d+\), 'f'.*--positive": lambda f: csv(f.assign(fraud=np.where(f.fraud, "F", "N"))),
    r"row 4, column 'fraud'.*not clear.*has '2'": lambda f: with_row(
        f, "0,2024-01-01,1,1,a,b,no,2"
    ),
    r"row 4, column 'fraud'.*not clear.*has '-1'": lambda f: with_row(
        f, "0,2024-01-01,1,1,a,b,no,-1"
    ),
    r"row 4, column 'fraud'.*no label": lambda f: with_row(f, "Total,,1234.5,,,,,"),
    r"every label is '0'": lambda f: csv(f.assign(fraud=0)),
    r"row 4: the header is repeated": lambda f: with_row(f, "\ufeff" + ",".join(f.columns)),
    r"row 1: the header repeats 'city'": lambda f: csv(f.rename(columns={"note": "city"})),
    r"row 4, column 'amount': 'lots' is text.*--missing": lambda f: with_row(
        f, "0,,lots,1,a,b,no,1"
    ),
    r"row 4, column 'day': '2024-02-30' is not a date": lambda f: with_row(
        f, "0,2024-02-30,1,1,a,b,no,1"
    ),
    r"row 4: it has 3 cells": lambda f: with_row(f, "0,2024-01-01,1"),
    r"row 4: cell 9, '1', has no name": lambda f: with_row(f, "0,2024-01-01,1,1,a,b,c,no,1"),
    r"row 1: each row has one cell more": lambda f: csv(f[::-1], index=True, index_label=False),
    r"row 4: a quote opens": lambda f: with_row(f, '0,2024-01-01,1,1,a,b,no,"1'),
    r"no column 'fraud' \(is it 'frauds'\?\)": lambda f: csv(f.rename(columns={"fraud": "frauds"})),
    r"no column is left": lambda f: csv(f[["id", "fraud"]]),
    r"row 1: .* looks like data.*--no-header": lambda f: csv(f, header=False),
    r"row 122: .*another encoding": lambda f: csv(f).encode() + b"0,,1,1,caf\xe9,b,no,1\n",
    r"no rows": lambda f: csv(f[:0]),
    r"empty": lambda f: "",
    r"cut short": lambda f: gzip.compress(csv(f).encode())[:500],
    r"not a table": lambda f: bytes(range(256)) * 9,
    r"xlsx workbook": lambda f: b"PK\x03\x04 and no more",
    r"as Parquet": lambda f: f.to_parquet()[:500],
    r"old or password": lambda f: b"\xd0\xcf\x11\xe0",
}


@pytest.mark.parametrize("message", AMBIGUOUS)
def test_the_message_names_the_file_the_place_and_the_remedy(message, frame, tmp_path):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        seen_by_the_network(saved(tmp_path, AMBIGUOUS[message](frame)))


def column(tmp_path, cells, **options):
    text = "x\ty\n" + "".join(f"{cell}\ta\n" for cell in cells)
    return read_table(saved(tmp_path, text, **options), ["x"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0.5", "1,234,567"], [1234, 0.5, 1234567]),
        (["1,234", "0,5", "1.234", "1.234.567"], [1.234, 0.5, 1234, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1 234,5", "1\xa0234,5", "1'234,5", "1.234,5"], [1234.5] * 4),
        (["(2.5)", "2.5-", "\u22122.5", "-25E-1", "-250%"], [-2.5] * 5),
        (["１２", "#DIV/0!", "-", "-inf"], [12, np.nan, np.nan, -np.inf]),
    ],
)
def test_numbers(cells, expected, tmp_path):
    np.testing.assert_array_equal(read_numbers(column(tmp_path, cells), "x"), expected)


def test_a_number_in_doubt_needs_the_decimal_mark(tmp_path):
    with pytest.raises(InputError, match=r"row 3.*'1,234'.*--decimal"):
        read_numbers(column(tmp_path, ["7", "1,234"]), "x")
    for mark, expected in ((".", 1234), (",", 1.234)):
        assert read_numbers(column(tmp_path, ["1,234"], decimal=mark), "x") == [expected]


def test_a_typed_number_is_never_in_doubt(tmp_path):
    frame = pd.DataFrame({"x": [1.234, 2.345], "y": ["0,5", "1,5"]})
    frame.to_excel(tmp_path / "a.xlsx")
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        assert read_numbers(read_table(Source(tmp_path / name), ["x"]), "x").tolist() == [
            1.234,
            2.345,
        ]


def test_dates(tmp_path):
    def days(cells, **options):
        table = column(tmp_path, cells, **options)
        return (read_dates(table, "x", is_day_first(table, "x")) / 86_400).tolist()

    assert days(["1970-02-01T06:00:00+06:00", "1.2.1970", "Feb 1, 1970", "1970/2/1"]) == [31] * 4
    assert days(["01/02/1970"], dates="month-first") == [1]
    with pytest.raises(InputError, match="--dates"):
        days(["01/02/1970"])
    with pytest.raises(InputError, match=r"row 3.*not a date"):
        days(["13/01/1970", "01/13/1970"])


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"],
        ["yes", "no", "maybe"],
        ["10.0.0.1", "192.168.100.200"],
        ["1.2.10", "1.3.11"],
    ],
)
def test_what_only_resembles_numbers_or_dates_is_text(cells, tmp_path):
    assert kind_of(column(tmp_path, cells * 10), "x").name == "text"


@pytest.mark.parametrize(
    ("cells", "positive", "expected"),
    [
        (["Y", "no", "1", "FALSE"], [], [1, 0, 1, 0]),
        (["0", "1"], ["0"], [1, 0]),
        (["1.0", "2.0"], ["2"], [0, 1]),
        (["Spam", "ham", "eggs", "SPAM"], ["spam"], [1, 0, 0, 1]),
    ],
)
def test_labels(cells, positive, expected, tmp_path):
    assert read_labels(column(tmp_path, cells), "x", positive).tolist() == expected


def test_times_of_day(tmp_path):
    cells = ["13:58:05", "1:58:05 PM", "14:58:05+01:00", "13:58:05.0", "0:30", "25:30", "NA"]
    table = column(tmp_path, cells)
    assert kind_of(table, "x").name == "times"
    np.testing.assert_array_equal(read_times(table, "x"), [*[50_285] * 4, 1800, 91_800, np.nan])
    with pytest.raises(InputError, match=r"row 3.*'noon' is not a time"):
        read_times(column(tmp_path, ["12:00", "noon"]), "x")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
@pytest.mark.parametrize("word", ["café", "½", "€5", "„Fuß“", "µm", "ÉCOLE", "°C"])
def test_an_accent_is_read_in_a_tiny_file_and_late_in_a_long_one(encoding, word, tmp_path):
    for rows in (0, 3000):
        source = saved(tmp_path, ("x,y\n" + "a,1\n" * rows + f"{word},2\n").encode(encoding))
        assert read_table(source, ["x"]).columns["x"][-1].as_py() == word


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_of_two_encodings_is_refused(encodings, tmp_path):
    most, one = ("Zürich,1\n".encode(encoding) for encoding in encodings)
    with pytest.raises(InputError, match=r"row 52: .*another encoding"):
        read_table(saved(tmp_path, b"x,y\n" + most * 50 + one), ["x"])


def test_row_numbers_from_r_are_no_data_when_the_last_column_is_empty(tmp_path):
    source = saved(tmp_path, "score\tlabel\tnote\n1\t0.5\t1\t\n2\t-0.1\t0\t\n")
    assert read_numbers(read_table(source, ["score"]), "score").tolist() == [0.5, -0.1]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quotes_swallow_no_rows(separator, tmp_path):
    remarks = ["none", '"urgent', "none", 'screen 24"', "none"]
    rows = [["n", "x", "y"], *([str(n), remark, "a"] for n, remark in enumerate(remarks))]
    source = saved(tmp_path, "".join(separator.join(cells) + "\n" for cells in rows))
    assert read_table(source, ["x"]).columns["x"].to_pylist() == remarks


@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_cell_may_have_several_lines(separator, tmp_path):
    frame = pd.DataFrame({"x": ["Main St, 5\nLondon", "Dear all,\n\nwell, hello,\nbye"], "y": 1})
    found = read_table(saved(tmp_path, csv(frame, sep=separator)), ["x"])
    assert found.columns["x"].to_pylist() == frame.x.tolist()


@pytest.mark.parametrize("header", ["0,1,2", "2023,2024,spam", "400.5,410.5,y", "a,b,spam"])
def test_an_unusual_header_is_not_taken_for_data(header, tmp_path):
    source = saved(tmp_path, f"{header}\n" + "0,1,spam\n1,2,ham\n" * 3)
    assert len(read_table(source, header.split(",")[-1:])) == 6


def test_chunks_are_bounded_by_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("dtp.detector.tables.table.CHUNK_BYTES", 10_000)
    frame = pd.DataFrame({"x": ["a" * 1000] * 400, "y": 1})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for path in tmp_path.iterdir():
        sizes = [len(chunk) for chunk in stream_table(Source(path), ["x"])]
        assert (sum(sizes), max(sizes)) == (400, 100 if path.suffix == ".parquet" else 10)


def test_an_endless_line_is_refused_without_reading_it_all(tmp_path, monkeypatch):
    monkeypatch.setattr("dtp.detector.tables.delimited.LONGEST_LINE", 1000)
    cut_short = gzip.compress(b"a" * 5_000_000)[:-8]  # its end would give another message
    with pytest.raises(InputError, match=r"row 1: .*limit of 1,000 characters"):
        read_table(saved(tmp_path, cut_short), ["x"])


def test_cells_that_only_have_a_style_are_not_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", None, "y"], [0, None, ""], [2, None, 3]):
        book.active.append(row)
    book.active["XFD2"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    rows = read_workbook(Source(tmp_path / "a.xlsx"), ["x"])
    assert [cells for _, cells in rows] == [["x", "", "y"], ["0"], ["2", "", "3"]]


@pytest.mark.parametrize("names", [["400.5", "412.1"], ["2000", "2005", "2024"]])
def test_a_model_may_know_its_columns_by_numbers(names, tmp_path):
    source = saved(tmp_path, ",".join(names) + "\n" + (",".join("7" * len(names)) + "\n") * 3)
    assert len(read_table(source, names)) == 3
