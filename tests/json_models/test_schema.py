import json
import math

import pytest

from dtp.hmil import Schema, infer_schema
from dtp.hmil.values import canonical


@pytest.mark.parametrize(
    ("scalar", "value"),
    [
        ("12", 12.0),
        (" -1.5e3 ", -1500.0),
        ("007", "007"),
        ("¹²", "¹²"),
        ("١٢", "١٢"),
        ("1_0", "1_0"),
        ("1e999", "Infinity"),
        (-(10**400), "-Infinity"),
        (math.nan, "NaN"),
        (True, "true"),
        (None, "null"),
    ],
    ids=range(11),
)
def test_what_a_scalar_means(scalar, value):
    assert canonical(scalar) == value


def test_only_numeric_lists_of_one_length_are_vectors():
    documents = [
        {"vector": [i, str(i), None, 2], "ports": [80] * (1 + i % 3), "names": ["a", "b"]}
        for i in range(20)
    ]
    fields = infer_schema(documents).root.fields
    assert [key for key, node in fields.items() if node.vector] == ["vector"]
    assert [key for key, node in fields.items() if node.items] == ["ports", "names"]


@pytest.mark.parametrize("count", [40, 3000])
def test_keys_that_are_data_become_a_bag_and_common_ones_stay(count):
    root = infer_schema({"size": i, f"lib{i}.dll": ["open"]} for i in range(count)).root
    assert list(root.fields) == ["size"]
    assert root.entries.fields["value"].items.leaf.categories == ["open"]


def test_a_wide_record_keeps_its_keys():
    root = infer_schema({f"column{j}": i for j in range(700)} for i in range(6)).root
    assert len(root.fields) == 700
    assert root.entries is None


def test_the_knots_cover_all_documents_and_not_only_the_first():
    knots = infer_schema(range(30_000)).root.leaf.knots
    assert (knots[0], knots[-1]) == (0, 29_999)
    assert knots[len(knots) // 2] == pytest.approx(15_000, rel=0.02)


def test_a_saved_schema_is_the_same_schema(tmp_path):
    schema = infer_schema([{"b": [0.1, 2], "\ud800": [{"x": "\0"}, 1e308, None]}] * 5)
    schema.save(tmp_path / "schema.json")
    loaded = Schema.load(tmp_path / "schema.json")
    assert loaded.root.to_json() == schema.root.to_json()
    assert loaded.fingerprint == schema.fingerprint


@pytest.mark.parametrize(
    ("content", "message"), [({"format": 3}, "upgrade"), ({"format": 1}, "not a schema")]
)
def test_a_foreign_schema_is_refused(tmp_path, content, message):
    (tmp_path / "schema.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=message):
        Schema.load(tmp_path / "schema.json")


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "no documents"),
        ([{}, {"a": b"bytes"}], "document 2: .* bytes"),
        ([{1: 2}], "document 1: the keys of JSON are strings"),
        ([json.loads("[" * 65 + "1" + "]" * 65)], "document 1: .* limit of 64"),
    ],
)
def test_what_is_not_json_is_refused(documents, message):
    with pytest.raises(ValueError, match=message):
        infer_schema(documents)
