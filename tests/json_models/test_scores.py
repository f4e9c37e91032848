"""What a score depends on, and what it must not."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import safetensors.torch
import torch

from data.generated import generated_ember, generated_reports
from dtp.hmil import Documents, Hmil, extract, extraction, infer_schema, read_json_lines
from dtp.hmil.storage import Store

SCALARS = [None, True, 1, "1", -0.0, 1e308, -1e308, 10**400, math.nan, math.inf, 5e-324]
SCALARS += ["", "¹²", "\ud800", "\0", "😀", "x" * 5000, [], {}]
REPORTS = [row["report"] for row in generated_reports.rows(30)]


def messy(random, depth=4):
    draw = random.random()
    if depth == 0 or draw < 0.3:
        return random.choice(SCALARS)
    if draw < 0.6:
        return [messy(random, depth - 1) for _ in range(random.randint(1, 4))]
    keys = random.sample(["a", "", "é.x", str(random.random())], 2)
    return {key: messy(random, depth - 1) for key in keys}


def shuffled(value, random):
    if isinstance(value, dict):
        return {k: shuffled(value[k], random) for k in random.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, random) for item in random.sample(value, len(value))]
    return value


def close(values):
    return pytest.approx(values, abs=1e-12, rel=0)


@pytest.mark.parametrize("seed", range(3))
def test_messy_documents_get_finite_scores_whatever_their_order_and_neighbours(scorer, seed):
    random = Random(seed)
    documents = [messy(random) for _ in range(150)]
    score = scorer(documents[:100])
    scores = score(*documents)
    assert all(map(math.isfinite, scores))
    assert len(set(scores)) > 50
    assert score(*(shuffled(document, random) for document in documents[::-1])) == close(
        scores[::-1]
    )
    assert [score(document)[0] for document in documents[::15]] == close(scores[::15])


def test_the_order_of_documents_keys_and_items_leaves_the_schema_alone():
    random = Random(0)
    other = [shuffled(report, random) for report in REPORTS[::-1]]
    assert infer_schema(other).fingerprint == infer_schema(REPORTS).fingerprint


def test_missing_null_empty_and_unseen_all_differ(scorer):
    score = scorer([{"a": value} for value in (None, [], {}, "", 0, 1, ["x"], {"b": 0})])
    values = (None, [], {}, "", 0, 1, "new", True, False, ["x"], ["x", "x"], {"b": 0})
    scores = score({}, *({"a": value} for value in values))
    assert len({round(value, 9) for value in scores}) == len(scores)


def test_a_number_may_be_written_as_a_string(scorer):
    first, *same, other = scorer([{"a": i} for i in range(9)])(
        *({"a": a} for a in (3, "3", 3.0, 4))
    )
    assert same == close([first, first])
    assert other != close(first)


def test_case_spaces_and_the_form_of_an_accent_change_nothing(scorer):
    score = scorer([{"Café": ["Zürich Nord", True]}] * 5)
    first, same, other = score(
        {"Café": ["Zürich Nord", True]},
        {" CAFE\u0301": ["zu\u0308rich\xa0 NORD ", "TRUE."]},
        {"Café": ["Zurich Nord", True]},
    )
    assert same == close(first)
    assert other != close(first)


def test_a_key_never_seen_is_ignored_unless_keys_are_data(scorer):
    plain, extended = scorer([{"a": 1}])({"a": 1}, {"a": 1, "new": [{"b": 2}]})
    assert extended == close(plain)
    one, another = scorer([{f"key{i}": 1} for i in range(40)])({"new": 1}, {"newer": 1})
    assert one != close(another)


def test_a_vector_is_ordered_and_tolerates_any_list(scorer):
    score = scorer([[i, 2 * i, 7] for i in range(9)])
    scores = score([1, 5, 7], [5, 1, 7], [1], [1e308, math.inf, "x"], [10**400, {}, [1]])
    assert all(map(math.isfinite, scores))
    assert scores[0] != close(scores[1])


def test_the_deepest_document_allowed_is_scored(scorer):
    deep = [json.loads("[" * 64 + leaf + "]" * 64) for leaf in ("1", '"a"')]
    one, other, shallow = scorer(deep)(*deep, [])
    assert math.isfinite(one + other)
    assert one != close(shallow)


def test_repeats_are_stored_and_computed_once(tmp_path):
    documents = [[{"from": "a long path", "to": "a long path"}] * 1000] * 10
    extract(documents, infer_schema(documents), tmp_path)
    assert len(Store(tmp_path).tables["texts"].pointers) - 1 == 1
    assert len(Store(tmp_path).kinds) == 2
    batch = Documents(tmp_path).fetch(torch.arange(10))
    assert batch.counts == [1, 1]
    assert batch.bags[1].sizes.tolist() == [1000]


def test_forgetting_changes_no_score(scorer, monkeypatch):
    documents = REPORTS + list(generated_ember.rows(10, (0, 1), seed=1))
    score = scorer(documents)
    expected = score(*documents)
    monkeypatch.setattr(extraction, "REMEMBERED_BYTES", 20_000)
    assert score(*documents) == close(expected)


def test_the_hash_seed_changes_no_byte_and_extraction_needs_no_torch(tmp_path):
    script = """
import sys
from data.generated import generated_ember
from data.generated import generated_reports
from dtp.hmil import extract, infer_schema, summaries
summaries.COUNTED_VALUES, summaries.SAMPLED_NUMBERS, summaries.MAX_CATEGORIES = 10, 10, 3
documents = [*generated_reports.rows(30), *generated_ember.rows(60, (0, 1), 1)]
schema = infer_schema(documents)
extract(documents, schema, sys.argv[1])
schema.save(sys.argv[1] + "/schema.json")
assert "torch" not in sys.modules
"""
    written = []
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script, tmp_path / seed]
        subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], check=True)
        written.append({path.name: path.read_bytes() for path in (tmp_path / seed).iterdir()})
    assert written[0] == written[1]


def test_weights_come_from_the_seed_and_survive_safetensors(extracted):
    schema = infer_schema(REPORTS)
    batch = extracted(REPORTS, schema).fetch(torch.arange(9))
    generator = torch.get_rng_state()
    first, again, other = Hmil(schema, 1), Hmil(schema, 1), Hmil(schema, 2)
    assert torch.equal(generator, torch.get_rng_state())
    assert torch.equal(first(batch), again(batch))
    assert not torch.equal(first(batch), other(batch))
    other.load_state_dict(safetensors.torch.load(safetensors.torch.save(first.state_dict())))
    assert torch.equal(first(batch), other(batch))


def test_misuse_is_named(tmp_path):
    with pytest.raises(ValueError, match="holds no extracted documents"):
        Documents(tmp_path)
    extract(REPORTS, infer_schema(REPORTS), tmp_path)
    with pytest.raises(IndexError, match="from 0 to 29"):
        Documents(tmp_path).fetch(torch.tensor([-1]))
    with pytest.raises(ValueError, match="another schema"):
        Hmil(infer_schema(REPORTS[:9]))(Documents(tmp_path).fetch(torch.arange(2)))
    (tmp_path / "roots.bin").write_bytes(b"")
    with pytest.raises(ValueError, match=r"roots\.bin is missing or has the wrong size"):
        Documents(tmp_path)


def test_real_speakeasy_reports(scorer):
    roots = filter(None, os.environ.get("DTP_DATA", "").split(os.pathsep))
    paths = [
        path for root in roots for path in sorted(Path(root).glob("speakeasy_examples/*.json"))
    ]
    if not paths:
        pytest.skip("DTP_DATA has no speakeasy_examples")
    reports = [report for path in paths for report in read_json_lines(path)]
    assert reports == [json.loads(path.read_bytes()) for path in paths]
    scores = scorer(reports[:-1])(*reports)
    assert all(map(math.isfinite, scores))
    assert len(set(scores)) == len(paths)


def test_a_document_with_too_many_items_is_refused_before_it_fills_the_memory(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(extraction, "MAX_BAG_ITEMS", 6)
    fits = {"a": [{"b": ["x", "y"]}, {"b": ["z", "w"]}]}
    schema = infer_schema([fits])
    extract([fits, fits], schema, tmp_path)
    with pytest.raises(ValueError, match=r"document 2: .* limit of 6 items"):
        extract([fits, {"a": [*fits["a"], {}]}], schema, tmp_path)
