"""Downloading without training, another positive class, and a folder of images."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import yaml
from manual import example
from PIL import Image

REMOTE = """
from data import sources

def fetch(order):
    return sources.obtain(sources.Source("v.txt", (f"ADDRESS/{order.name}.txt",)), order)
"""


@pytest.mark.slow
def test_download_fetches_what_it_can_and_prepares_nothing(checkout, tmp_path):
    (tmp_path / "here.txt").write_text("1 2 3")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    checkout.environment["no_proxy"] = "*"
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in "gone", "here":
            checkout.add_dataset(
                name, REMOTE.replace("ADDRESS", f"http://127.0.0.1:{server.server_port}")
            )
        said = checkout.snakemake("download", status=1, datasets="gone,here,imagenet")
        assert "gone is missing" in said and "imagenet is skipped" in said
        assert (checkout.folder / "resources/downloads/here/v.txt").read_text() == "1 2 3"
        (tmp_path / "gone.txt").write_text("4")
        assert "gone: its files are here" in checkout.snakemake("download", datasets="gone,here")
        server.shutdown()
    assert [path.name for path in (checkout.folder / "resources").iterdir()] == ["downloads"]


def test_a_folder_of_images_and_another_positive_class(project):
    for number, pet in enumerate(["cat", "dog", "rabbit"] * 8):
        folder = project.folder / "photos" / pet
        folder.mkdir(parents=True, exist_ok=True)
        Image.new("L", (9, 5), 200 * (pet == "cat") + number).save(folder / f"{number}.png")
    config = {"datasets": "pets,fashion_mnist", "methods": "bright", "seeds": 1, "positive": 3}
    table = "results/smoke/tables/runs.csv"
    project.run(table, **yaml.safe_load(example("datasets.md", "pets:")), **config)
    runs = {facts["settings"]["dataset"]: (at, facts) for at, facts in project.records().items()}
    assert runs["fashion_mnist"][1]["caveat"] == "a tiny subset; another positive class (3)"
    with np.load(runs["pets"][0] / "scores.npz") as scored:
        assert scored["labels"].tolist() == (scored["scores"] > 100).tolist()
        assert scored["labels"].sum() == 2
