import bz2
import gzip
import json
import lzma
import math

import pytest

from dtp.hmil import read_json_lines, reading

DOCUMENTS = [{"a": "ž\u2028😀", "b": [1, None]}, [], "text", {"c": '\\"[[{'}]
TEXT = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)


def read(tmp_path, content):
    path = tmp_path / "reports.jsonl"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_json_lines(path))


FORMS = {
    "plain": TEXT,
    "no last newline": TEXT[:-1],
    "blank lines": "\n" + TEXT.replace("\n", "\n \t\n"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "bom": TEXT.encode("utf-8-sig"),
    "files with a bom, joined": "\ufeff" + TEXT.replace("\n", "\n\ufeff"),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode("utf-8-sig")),
    "xz": lzma.compress(TEXT.encode()),
    "bz2": bz2.compress(TEXT.encode()),
    "indented": "\n".join(json.dumps(document, indent=2) for document in DOCUMENTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_documents(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == DOCUMENTS


def test_huge_and_non_finite_numbers_are_read(tmp_path):
    [numbers] = read(tmp_path, f"[1e999, -Infinity, {'9' * 5000}, NaN]")
    assert numbers[:3] == [math.inf, -math.inf, math.inf]
    assert math.isnan(numbers[3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{}\n\n{"a": \n{}\n', "line 3: not valid JSON"),
        ('{}\n{"a": "b\n{}\n', "line 2: not valid JSON"),
        ("{}\n{} {}\n", "line 2: not valid JSON .* column 4"),
        ('\n{\n "a": 1,\n "b": ?\n}\n', "line 4: not valid JSON"),
        (b'{}\n"caf\xe9"\n', "line 2: not UTF-8"),
        (gzip.compress(TEXT.encode())[:-12], "line 1: the file is damaged"),
        ("{}\n" + "[" * 65 + "]" * 65, "line 2: the document nests 65 levels"),
        ('{"a":' * 1_000_000, "line 1: the document nests 1,000,000 levels"),
    ],
    ids=range(8),
)
def test_a_broken_line_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=f"reports.jsonl, {message}"):
        read(tmp_path, content)


def test_brackets_in_strings_are_not_depth(tmp_path):
    document = ["\\", "[" * 99, '"' + "{" * 99, "", "[" * 99]
    assert read(tmp_path, json.dumps(document)) == [document]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_past_the_size_limit_is_refused(tmp_path, monkeypatch, indent):
    text = json.dumps(list(range(100)), indent=indent)
    monkeypatch.setattr(reading, "MAX_CHARACTERS", len(text))
    assert read(tmp_path, text) == [list(range(100))]
    monkeypatch.setattr(reading, "MAX_CHARACTERS", len(text) - 1)
    with pytest.raises(ValueError, match="line 1: the document is longer than the limit"):
        read(tmp_path, text)
