import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from data import image_folder
from data.order import DataError
from data.prepared import seal


def picture(seed):
    """Grey, so that every mode can hold it, with a white corner."""
    grey = np.random.default_rng(seed).integers(0, 250, (24, 40), dtype=np.uint8)
    grey[:6, :6] = 255
    return Image.fromarray(grey)


@pytest.fixture
def pets(tmp_path):
    for number in range(24):
        folder = tmp_path / "pets" / ("cat", "dog", "7")[number % 3]
        folder.mkdir(parents=True, exist_ok=True)
        picture(number).convert("RGB").save(folder / f"{number}.png")
    return tmp_path / "pets"


@pytest.fixture
def prepare(order, pets):
    def make(**options):
        own = order("pets", options={"path": str(pets), "positive": "cat", **options})
        return seal(own.folder, "pets", "arrays", image_folder.prepare(own))

    return make


def counts(data):
    return [list(split.values()) for split in data.facts["counts"].values()]


def test_the_named_subfolders_are_positive(prepare):
    assert counts(prepare()) == [[18, 6], [6, 2]]
    data = prepare(positive=["dog", 7], test_share=0.5, size=16)
    assert counts(data) == [[12, 8], [12, 8]]
    cats = [np.asarray(picture(n).resize((16, 16))) for n in range(0, 24, 3)]
    for image, label in zip(
        data.array("test", "inputs"), data.array("test", "labels"), strict=True
    ):
        assert any(np.array_equal(image[..., 0], cat) for cat in cats) == (label == 0)


def on_its_side(image, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise
    image.transpose(Image.Transpose.ROTATE_90).save(path.with_suffix(".png"), exif=exif)


def see_through(image, path):
    grey = np.asarray(image)
    hidden = np.stack([np.where(grey == 255, 0, grey), np.where(grey == 255, 0, 255)], axis=2)
    Image.fromarray(hidden.astype(np.uint8)).save(path.with_suffix(".png"))


@pytest.mark.parametrize(
    "save",
    [
        on_its_side,
        see_through,
        lambda image, path: image.save(path.with_suffix(".BMP")),
        lambda image, path: image.convert("P").save(path.with_suffix(".gif")),
        lambda image, path: image.convert("CMYK").save(path.with_suffix(".tif")),
        lambda image, path: Image.fromarray(np.asarray(image, np.uint16) * 257).save(path, "PNG"),
    ],
    ids=["EXIF rotation", "alpha", "grey", "palette", "CMYK", "16 bits and no suffix"],
)
def test_an_image_is_read_as_it_looks(prepare, pets, save):
    clean = prepare().facts["hash"]
    (pets / "cat/0.png").unlink()
    (pets / "cat/año 2").mkdir()
    save(picture(0), pets / "cat/año 2/renamed")
    assert prepare().facts["hash"] == clean


def test_what_lies_beside_the_images_is_passed_over(prepare, pets):
    clean = prepare().facts["hash"]
    for name in (".DS_Store", "cat/._0.png", "dog/Thumbs.db", "README.txt", "__MACOSX/cat/1.png"):
        (pets / name).parent.mkdir(parents=True, exist_ok=True)
        (pets / name).write_text("no image")
    shutil.copytree(pets / "cat", pets / ".ipynb_checkpoints")
    assert prepare().facts["hash"] == clean


def test_sizes_may_differ(prepare, pets):
    Image.new("RGB", (3, 200), (10, 20, 30)).save(pets / "dog/thin.png")
    data = prepare()
    images = np.concatenate([data.array(split, "inputs") for split in ("train", "test")])
    assert (images == (10, 20, 30)).all(axis=(1, 2, 3)).sum() == 1


def test_equal_images_are_never_both_trained_and_tested_on(prepare, pets, tmp_path, capsys):
    for number in range(24):
        picture(number).save(pets / "dog" / f"copy of {number}.bmp")
    for name, number in ("cat", 0), ("dog", 99):
        (tmp_path / "test" / name).mkdir(parents=True)
        picture(number).save(tmp_path / "test" / name / "a.png")
    for data, rows in (prepare(), 48), (prepare(test_path=str(tmp_path / "test")), 46 + 2):
        train, test = (data.array(split, "inputs") for split in ("train", "test"))
        assert len(train) + len(test) == rows
        assert not set(map(bytes, train)) & set(map(bytes, test))
    said = capsys.readouterr().err
    assert "both positive and negative: 8" in said
    assert "the test set has them too: 2 images" in said


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"positive": "Cat"}, r"\['7', 'cat', 'dog'\]"),
        ({"positive": ["cat", "dog", 7]}, "not all"),
        ({"positive": []}, "must name some"),
        ({"size": 4}, "from 8"),
        ({"test_share": 25}, "such as 0.25"),
    ],
)
def test_a_wrong_option_is_named(prepare, options, reason):
    with pytest.raises(DataError, match=f"own_datasets: pets: .*{reason}"):
        prepare(**options)


def test_the_training_folder_is_no_test_set(prepare, pets):
    with pytest.raises(DataError, match="Equal images never stand in both sets"):
        prepare(test_path=str(pets))


@pytest.mark.parametrize(
    ("name", "size", "reason"),
    [
        ("loose.png", None, "has no class"),
        ("dog/cut.png", 300, "is no"),
        ("dog/a.heic", 3, "is no"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(prepare, pets, name, size, reason):
    (pets / name).write_bytes((pets / "cat/0.png").read_bytes()[:size])
    with pytest.raises(DataError, match=f"{name} {reason}"):
        prepare()
