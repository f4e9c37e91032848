import shutil
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from data import image_folder
from data.order import DataError
from data.prepared import seal


def picture(seed):
    """Grey, so that every mode can hold it, with a white corner."""
    grey = np.random.default_rng(seed).integers(0, 250, (24, 40), dtype=np.uint8)
    grey[:6, :6], grey[-1, -1] = 255, 0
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


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("u2", 16, 0), ("u2", 4, 30_000), ("i4", 8, -1000), ("f4", 0.01, 0)],
)
def test_deep_images_fill_the_range_that_the_dataset_uses(prepare, pets, dtype, scale, offset):
    picture(30).point(lambda value: value // 4).save(pets / "dog/30.png")  # it must stay dark
    clean = prepare().facts["hash"]
    for path in list(pets.glob("*/*.png")):
        grey = np.asarray(Image.open(path).convert("L"), float)
        path.unlink()
        Image.fromarray((grey * scale + offset).astype(dtype)).save(path.with_suffix(".tif"))
    assert prepare().facts["hash"] == clean


def test_a_test_folder_is_scaled_as_the_training_folder(prepare, tmp_path):
    for folder, top in ("train", 4080), ("test", 2040):
        for name, value in ("cat", top), ("dog", 4080 - top):
            (tmp_path / folder / name).mkdir(parents=True)
            Image.new("I;16", (8, 8), value // 16 * 16).save(tmp_path / folder / name / "a.png")
    data = prepare(path=str(tmp_path / "train"), test_path=str(tmp_path / "test"))
    assert [np.unique(data.array(s, "inputs")).tolist() for s in ("train", "test")] == [
        [0, 255],
        [127],
    ]


def colour_png(path, value):
    """One pixel of 16 bits a colour, which Pillow cannot write."""
    header = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0)
    chunks = (
        b"IHDR" + header,
        b"IDAT" + zlib.compress(struct.pack(">B3H", 0, *[value] * 3)),
        b"IEND",
    )
    body = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))


def test_deep_images_that_cannot_be_read_rightly_are_refused(prepare, pets):
    colour_png(pets / "dog/deep.png", 4095)
    with pytest.raises(DataError, match=r"deep\.png fills too little"):
        prepare()
    colour_png(pets / "dog/deep.png", 60_000)
    assert prepare()
    Image.new("F", (8, 8), np.nan).save(pets / "dog/gap.tif")
    with pytest.raises(DataError, match=r"gap\.tif has pixels that are no finite"):
        prepare()


def test_a_search_keeps_equal_images_together(prepare, pets):
    for path in list(pets.glob("*/*.png")):
        shutil.copy(path, path.with_stem(f"copy of {path.stem}"))
    data = prepare()
    held, images = data.validation_mask(), data.array("train", "inputs")
    assert 0.2 <= held.mean() < 0.35
    assert not set(map(bytes, images[held])) & set(map(bytes, images[~held]))
