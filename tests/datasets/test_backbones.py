"""Frozen features, from tiny models with random weights."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
import yaml
from PIL import Image

from data import DATASETS, backbones, edos
from data.backbones import models
from data.order import DataError
from data.own_options import all_datasets, own_datasets
from data.preparation import prepare
from data.prepared import Prepared
from dtp.records.files import DamagedError, checksum

MANUAL = (Path(__file__).parents[2] / "docs/datasets.md").read_text().partition("## Backbones")[2]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"word{number}" for number in range(40))]
SMALL = {"num_hidden_layers": 1, "num_attention_heads": 1, "hidden_size": 8, "intermediate_size": 8}


def resnet(folder, seed=0):
    torch.manual_seed(seed)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[6], depths=[1])
    model = transformers.ResNetModel(config).eval()
    model.save_pretrained(folder)
    transformers.ConvNextImageProcessorPil(size={"shortest_edge": 16}).save_pretrained(folder)
    return model


def bert(folder):
    """Without a pooler, and with one feature that is constant."""
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(WORDS), max_position_embeddings=16, **SMALL)
    model = transformers.BertModel(config, add_pooling_layer=False).eval()
    last = model.encoder.layer[0].output.LayerNorm
    last.weight.data[0], last.bias.data[0] = 0, 0.3
    tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(WORDS)})
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def texts(count):
    random = np.random.default_rng(0)
    return [" ".join(random.choice(WORDS[5:], random.integers(3, 30))) for _ in range(count)]


def raw_features(data, split):
    with np.load(data.folder / "scaling.npz") as scaling:
        return data.array(split, "inputs") * scaling["spread"] + scaling["mean"]


@pytest.fixture
def images(order, tmp_path):
    resnet(tmp_path / "model")

    def make(name="cifar100", **options):
        own = order(name, smoke=True, options={"backbone": str(tmp_path / "model"), **options})
        return prepare(own, DATASETS[name].module, "arrays")

    return make


@pytest.mark.parametrize("name", ["fashion_mnist", "cifar100"])
def test_images_get_the_models_own_features(images, tmp_path, name):
    size = int(re.search(r"image_size=(\d+)", MANUAL)[1]) if name == "cifar100" else 20
    pixels = images(name, backbone=None).array("test", "inputs")[:5].squeeze()
    data = images(name, image_size=size)
    squares = [
        Image.fromarray(p).convert("RGB").resize((size, size), Image.BILINEAR) for p in pixels
    ]
    scaled = torch.tensor(np.array(squares)).permute(0, 3, 1, 2) / 255 * 2 - 1
    expected = resnet(tmp_path / "again")(scaled).pooler_output.flatten(1).detach()
    np.testing.assert_allclose(raw_features(data, "test")[:5], expected, atol=1e-5)
    train = data.array("train", "inputs")  # this model's last feature is dead
    np.testing.assert_allclose([train.mean(0), train.std(0)], [[0] * 6, [1] * 5 + [0]], atol=1e-4)
    assert data.facts["network"] == [{"layer": "dense", "units": 1}]
    assert data.facts["caveat"].endswith(f"; features of {tmp_path / 'model'}")
    assert Prepared(data.folder, 7).facts["caveat"].endswith("; another positive class (7)")


def test_the_hash_names_what_the_features_were_made_from(images, tmp_path, monkeypatch):
    first = images()
    shutil.copytree(tmp_path / "model", tmp_path / "copy")
    outputs = models.Backbone.outputs
    with monkeypatch.context() as patch:  # another processor's rounding
        noisy = lambda *given: {"features": outputs(*given)["features"] ** 1.0001}  # noqa: E731
        patch.setattr(models.Backbone, "outputs", noisy)
        elsewhere = images(backbone=str(tmp_path / "copy"))
    assert elsewhere.facts["hash"] == first.facts["hash"]
    shutil.copy(elsewhere.folder / "test_inputs.npy", first.folder)
    with pytest.raises(DamagedError):
        first.verify()
    resnet(tmp_path / "copy", seed=1)
    others = [images("svhn"), images(image_size=12), images(backbone=str(tmp_path / "copy"))]
    assert len({data.facts["hash"] for data in (first, *others)}) == 4


def test_an_interrupted_preparation_goes_on(images, monkeypatch):
    monkeypatch.setattr(backbones, "SHARD", 50)
    whole, outputs, computed = images(), models.Backbone.outputs, []

    def interrupted(self, samples, decode):
        if len(samples) > 1:  # not the trial
            computed.append(len(samples))
            if len(computed) == 3:
                raise KeyboardInterrupt
        return outputs(self, samples, decode)

    monkeypatch.setattr(models.Backbone, "outputs", interrupted)
    with pytest.raises(KeyboardInterrupt):
        images()
    assert images().facts == whole.facts
    assert sum(computed) == 160 + 128 + 50


def test_a_transformer_takes_another_image_size(images, tmp_path):
    config = transformers.ViTConfig(image_size=16, patch_size=8, **SMALL)
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path / "vit")
    transformers.ViTImageProcessorPil(size=16).save_pretrained(tmp_path / "vit")
    own, larger = (images(backbone=str(tmp_path / "vit"), image_size=size) for size in (None, 24))
    assert own.array("test", "inputs").shape == larger.array("test", "inputs").shape == (128, 8)
    assert not np.allclose(own.array("test", "inputs"), larger.array("test", "inputs"), atol=0.1)


@pytest.mark.parametrize("name", ["cifar100", "edos", "imagenet"])
def test_smoke_data_download_no_backbone(images, name):
    assert images(name, backbone="some/model").facts == images(name, backbone=None).facts


def test_a_backbone_that_does_not_fit_the_data_is_refused(images, tmp_path):
    bert(tmp_path / "bert")
    with pytest.raises(DataError, match="bert is no usable backbone for images"):
        images(backbone=str(tmp_path / "bert"))
    with pytest.raises(DataError, match="magic has no images"):
        images("magic")


def test_a_folders_features_come_from_its_files_and_keep_its_split(order, tmp_path):
    model, random = resnet(tmp_path / "model"), np.random.default_rng(0)
    pixels = random.integers(0, 256, (16, 48, 48, 3), np.uint8)
    for number, image in enumerate(pixels):
        (folder := tmp_path / "pets" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    options = {"path": str(tmp_path / "pets"), "positive": "a", "image_size": 48}
    plain, data = (
        prepare(order("pets", options=options | more), "data.image_folder", "arrays")
        for more in ({}, {"backbone": str(tmp_path / "model")})
    )
    expected = model(torch.tensor(pixels).permute(0, 3, 1, 2) / 255 * 2 - 1).pooler_output.flatten(
        1
    )
    gaps = np.abs(raw_features(data, "test")[:, None] - expected.detach().numpy()).max(axis=2)
    assert gaps.min(axis=1).max() < 1e-5
    assert (gaps.argmin(axis=1) % 2 == 0).tolist() == data.array("test", "labels").tolist()
    assert np.array_equal(data.validation_mask(), plain.validation_mask())


@pytest.fixture
def reviews(order, tmp_path, monkeypatch):
    """The manual's example, with its model placed by hand. Each text occurs twice."""
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"body": texts(60) * 2, "stars": np.arange(120) % 7, "spam": [0, 1] * 60})
    table.to_csv("reviews.csv", index=False)
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    own = own_datasets("own_datasets", config["own_datasets"])
    listed = all_datasets(own)["reviews"]
    options = own["reviews"] | {key: config[key] for key in listed.options}
    bert(order("reviews").downloads / Path(config["backbone"]).name)
    return lambda **more: prepare(order("reviews", options=options | more), listed.module, "arrays")


def test_a_tables_texts_get_features_and_equal_ones_stay_together(reviews, capsys):
    data = reviews()
    assert "reads the column 'body', and not 'stars'" in capsys.readouterr().err
    train, test = (data.array(split, "inputs") for split in ("train", "test"))
    assert (len(train) + len(test), train.shape[1]) == (120, 8)
    assert np.abs(train[:, None] - test).max(axis=2).min() > 0.01
    assert np.abs(np.concatenate([train, test])[:, 0]).max() < 1e-3  # the constant feature
    assert reviews().facts["hash"] == data.facts["hash"]


@pytest.mark.parametrize("text", [[], ["body", "stars"], "spam"])
def test_a_backbone_needs_one_column_of_text(reviews, text):
    with pytest.raises(DataError, match="one column of text"):
        reviews(text=text)


def test_edos_keeps_the_mean_over_each_posts_tokens_and_no_post(order, monkeypatch, capsys):
    own, posts = order("edos"), texts(30)
    rows = {"text": posts, "split": ["train", "dev", "test"] * 10}
    path = own.downloads / edos.SOURCE.name
    pd.DataFrame(rows | {"label_sexist": ["sexist", "not sexist"] * 15}).to_csv(path)
    monkeypatch.setattr(edos, "SOURCE", replace(edos.SOURCE, sha256=(checksum(path),)))
    model, tokenizer = bert(own.downloads / "all-MiniLM-L6-v2")
    data = prepare(own, "data.edos", "arrays")
    assert data.array("test", "labels").tolist() == [1, 0] * 5
    assert data.facts["counts"]["train"] == {"rows": 20, "positives": 10}
    for post, found in zip(posts[2::3], raw_features(data, "test"), strict=True):
        tokens = tokenizer(post, truncation=True, max_length=16, return_tensors="pt")
        expected = model(**tokens).last_hidden_state[0].mean(dim=0).detach()
        np.testing.assert_allclose(found, expected, atol=1e-5)
    shown = "".join(capsys.readouterr()).encode() + b"".join(
        map(Path.read_bytes, own.folder.iterdir())
    )
    assert not re.search(rb"word\d", shown)
