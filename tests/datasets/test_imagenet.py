import io
import re
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import constants
from PIL import Image
from scipy.io import savemat

from data import backbones, imagenet
from data.backbones import models
from data.imagenet import layouts
from data.order import DataError, DataMissing, DataNotSupplied
from tests.datasets.packing import pack, tar_bytes

FISH, TERRAPIN, BOX_TURTLE = "n01440764", "n01667778", "n01669191"
# Not in ImageNet's order, so that taking the turtles by position would fail.
LABELS = [
    "box turtle, box tortoise",
    "tench, Tinca tinca",
    "terrapin",
    "loggerhead, loggerhead turtle, Caretta caretta",
    "goldfish",
    "mud turtle",
    "leatherback turtle, leatherback, leathery turtle, Dermochelys coriacea",
]
TURTLE_OUTPUTS = [0, 2, 3, 5, 6]


def picture(seed):
    mode, kind = [("RGB", "JPEG"), ("L", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG")][seed % 4]
    pixels = np.random.default_rng(seed).integers(0, 256, (3, 3, 3), dtype=np.uint8)
    content = io.BytesIO()
    Image.fromarray(pixels).resize((40 + seed, 50)).convert(mode).save(content, kind)
    return content.getvalue()


TRAIN = {
    f"{wnid}/{wnid}_{row}.JPEG": picture(row)
    for row, wnid in enumerate([FISH, FISH, FISH, TERRAPIN, BOX_TURTLE])
}
VAL_CLASSES = [FISH, FISH, TERRAPIN]
FLAT_VAL = {f"ILSVRC2012_val_{row:08d}.JPEG": picture(10 + row) for row in (1, 2, 3)}
VAL = {f"{w}/{name}": own for w, (name, own) in zip(VAL_CLASSES, FLAT_VAL.items(), strict=True)}


def in_folders(root):
    pack(root / "train", TRAIN | {f"{FISH}/Thumbs.db": b"", f"{FISH}/._a.JPEG": b""})
    pack(root / "val", VAL)


def as_published(root):
    classes = {}
    for name, content in reversed(TRAIN.items()):
        wnid, file = name.split("/")
        classes.setdefault(f"{wnid}.tar", {})[file] = content
    pack(root / "ILSVRC2012_img_train.tar", {name: tar_bytes(c) for name, c in classes.items()})
    pack(root / "ILSVRC2012_img_val.tar", FLAT_VAL)
    meta = io.BytesIO()
    synsets = np.array([(1, TERRAPIN), (2, FISH)], [("ILSVRC2012_ID", "O"), ("WNID", "O")])
    savemat(meta, {"synsets": synsets[:, None]})
    devkit = {"meta.mat": meta.getvalue(), "ILSVRC2012_validation_ground_truth.txt": b"2\n2\n1\n"}
    pack(root / "ILSVRC2012_devkit_t12.tar.gz", {f"kit/data/{n}": c for n, c in devkit.items()})


def as_on_kaggle(root):
    pack(root / "ILSVRC/Data/CLS-LOC/train", TRAIN)
    pack(root / "ILSVRC/Data/CLS-LOC/val", FLAT_VAL)
    rows = [f"{name[:-5]},{w} 1 2 3 4 \n" for w, name in zip(VAL_CLASSES, FLAT_VAL, strict=True)]
    (root / "LOC_val_solution.csv").write_text("ImageId,PredictionString\n" + "".join(rows))


def as_on_kaggle_but_saved_again(root):
    as_on_kaggle(root)
    rows = [f'"{w} 1 2 3 4";{name[:-5]}\r\n' for w, name in zip(VAL_CLASSES, FLAT_VAL, strict=True)]
    (root / "LOC_val_solution.csv").write_text("PredictionString;ImageId\r\n" + "".join(rows))


def in_one_tar(root):
    splits = {"train": TRAIN, "val": VAL}
    pack(root / "a.tar", {f"x/{s}/{n}": c for s, own in splits.items() for n, c in own.items()})


def efficientnet(folder, labels=LABELS, seed=0):
    """Save a small EfficientNet with random weights."""
    torch.manual_seed(seed)
    config = transformers.EfficientNetConfig(
        width_coefficient=0.05,
        depth_coefficient=0.1,
        hidden_dim=64,
        id2label=dict(enumerate(labels)),
    )
    model = transformers.EfficientNetForImageClassification(config)
    for layer in model.modules():  # its own start lets no signal through
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
        elif isinstance(layer, torch.nn.BatchNorm2d):
            layer.reset_parameters()
    model(3 * torch.randn(8, 3, 64, 64))  # sets the batch norms' statistics
    model.eval()
    processor = transformers.EfficientNetImageProcessorPil(
        size={"height": 64, "width": 64}, resample=Image.Resampling.NEAREST
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


@pytest.fixture
def ready(order, monkeypatch):
    """An order with images, and with the default backbone placed by hand."""
    monkeypatch.setattr(backbones, "SHARD", 2)
    own = order("imagenet")
    in_folders(own.downloads)
    return own, *efficientnet(own.downloads / "efficientnet-b0")


@pytest.mark.parametrize(
    "layout", [in_folders, as_published, as_on_kaggle, as_on_kaggle_but_saved_again, in_one_tar]
)
def test_every_layout_gives_the_same_pictures(order, layout):
    own = order("imagenet")
    layout(own.downloads)
    for found, expected in zip(layouts.locate(own), (TRAIN, VAL), strict=True):
        assert [(p.wnid, p.read()) for p in found] == [(n[:9], c) for n, c in expected.items()]


def test_without_images_it_is_skipped(order):
    own = order("imagenet")
    with pytest.raises(DataNotSupplied, match="registration") as caught:
        imagenet.prepare(own)
    assert str(own.downloads) in str(caught.value)


@pytest.mark.parametrize(
    ("folders", "reason"),
    [
        ({"train": TRAIN}, "no validation images"),
        ({"val": VAL}, "no training images"),
        ({"train": TRAIN, "val": FLAT_VAL}, "class of ILSVRC2012_val_0000000.* is unknown"),
        ({"train": TRAIN, "val": {f"{FISH}/a.JPEG": b""}}, "test set .* needs images of turtles"),
        ({"train": TRAIN, "val": {"notes.txt": b""}}, "val holds no images"),
    ],
)
def test_an_incomplete_copy_says_what_it_lacks(order, folders, reason):
    own = order("imagenet")
    for name, files in folders.items():
        pack(own.downloads / name, files)
    with pytest.raises(DataError, match=reason):
        imagenet.prepare(own)


def test_features_and_probabilities_are_the_networks_own(ready, monkeypatch):
    own, model, processor = ready
    monkeypatch.setattr(imagenet, "ROWS", {"train": 5, "test": 3})
    description = imagenet.prepare(own)
    assert (description.features, description.caveat) == ("64 from google/efficientnet-b0", "")
    images = [Image.open(io.BytesIO(content)).convert("RGB") for content in VAL.values()]
    pixels = processor(images=images, resample=Image.Resampling.BILINEAR, return_tensors="pt")[
        "pixel_values"
    ]
    with torch.no_grad():
        pooled = model.base_model(pixels).last_hidden_state.mean(dim=(2, 3)).numpy()
        turtle = model(pixels).logits.softmax(dim=1)[:, TURTLE_OUTPUTS].sum(dim=1).numpy()
    assert np.abs(pooled[0] - pooled[1]).max() > 0.1
    np.testing.assert_allclose(
        np.load(own.folder / "test_inputs.npy"), pooled, atol=1e-3, rtol=1e-3
    )
    np.testing.assert_allclose(np.load(own.folder / "test_pretrained.npy"), turtle, atol=1e-4)
    assert np.load(own.folder / "train_labels.npy").tolist() == [0, 0, 0, 1, 1]
    assert not list(own.folder.parent.glob(".shards*/*"))


def test_confident_images_do_not_tie():
    scores = models.summed_probability(torch.tensor([[20.0, 0.0], [25.0, 0.0]]), [0])
    assert scores[0] < scores[1] < 1


@pytest.mark.parametrize(("new_weights", "computed"), [(False, 4), (True, 8)])
def test_it_resumes_after_a_bad_image(ready, order, monkeypatch, new_weights, computed):
    own = ready[0]
    last = list(TRAIN)[-1]
    pack(own.downloads / "train", {last: TRAIN[last][:-40]})
    with pytest.raises(DataError, match=re.escape(last)):
        imagenet.prepare(own)
    pack(own.downloads / "train", TRAIN)
    if new_weights:
        efficientnet(own.downloads / "efficientnet-b0", seed=1)
    decode, seen = imagenet._image, []
    monkeypatch.setattr(imagenet, "_image", lambda p: seen.append(p) or decode(p))
    imagenet.prepare(own)
    assert len(seen) == computed
    fresh = order("imagenet")
    imagenet.prepare(fresh)
    for path in fresh.folder.iterdir():
        assert path.read_bytes() == (own.folder / path.name).read_bytes()


@pytest.mark.parametrize("form", [".", "samples.tar"])
def test_a_collection_with_no_split_is_halved_and_says_so(order, tmp_path, form):
    efficientnet(tmp_path / "mine")
    own = order("imagenet", options={"backbone": str(tmp_path / "mine")})
    pack(own.downloads / form, TRAIN)
    assert imagenet.prepare(own).caveat == (
        f"another backbone ({tmp_path / 'mine'}); "
        "not the whole of ImageNet (5 images, split in half here)"
    )
    train, test = (np.load(own.folder / f"{split}_inputs.npy") for split in ("train", "test"))
    assert len(np.unique(np.concatenate([train, test]), axis=0)) == 5
    assert np.load(own.folder / "test_labels.npy").tolist() == [1, 0]


def test_the_hubs_revision_is_recorded(ready, tmp_path, monkeypatch):
    own, commit = ready[0], "0123456789" * 4
    cached = tmp_path / "hub/models--google--efficientnet-b0"
    pack(cached / "refs", {"main": commit.encode()})
    shutil.move(own.downloads / "efficientnet-b0", cached / "snapshots" / commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cached.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    made_with = imagenet.prepare(own).made_with
    assert (made_with["backbone"], made_with["revision"]) == ("google/efficientnet-b0", commit)
    assert made_with["image_processor"]["size"] == dict(ready[2].size)


def test_a_backbone_that_lacks_a_turtle_gives_features_and_no_scores(ready, capsys):
    efficientnet(ready[0].downloads / "efficientnet-b0", labels=LABELS[1:])
    imagenet.prepare(ready[0])
    assert "no classifier of ImageNet" in capsys.readouterr().err
    assert {"test_inputs.npy", "test_labels.npy"} == {p.name for p in ready[0].folder.glob("test*")}


def test_a_backbone_must_have_all_its_weights(ready):
    own, model, _ = ready
    model.base_model.save_pretrained(own.downloads / "efficientnet-b0")
    model.config.architectures = [type(model).__name__]
    model.config.save_pretrained(own.downloads / "efficientnet-b0")
    with pytest.raises(DataError, match="no weights for classifier"):
        imagenet.prepare(own)


def test_a_backbone_that_cannot_be_had(order, monkeypatch, dead_address):
    monkeypatch.setattr(constants, "ENDPOINT", dead_address)
    template = dead_address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    own = order("imagenet", options={"backbone": "nobody/nothing"})
    in_folders(own.downloads)
    with pytest.raises(DataMissing, match=f"{dead_address}/nobody/nothing") as caught:
        imagenet.prepare(own)
    assert f"a folder nothing/ with its files by hand in {own.downloads}" in str(caught.value)
