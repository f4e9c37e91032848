import pytest

from data import fashion_mnist, imagenet, merck, svhn
from data.files.supplied import SYSTEM
from data.order import Description, Order
from data.paper_tasks import departure
from data.prepared import seal


@pytest.mark.parametrize(
    ("name", "network", "positives"),
    [
        ("svhn", svhn.NETWORK, svhn.POSITIVE_DIGIT),
        ("3a4", merck.NETWORK, merck.POSITIVE_SHARE),
        ("imagenet", imagenet.NETWORK, sorted(imagenet.TURTLES)),
    ],
)
def test_another_network_or_positive_class_gets_a_caveat(name, network, positives):
    def caveat(network, positives):
        return departure(name, Description(network, "", "", positives=positives), "any")

    assert not caveat(network, positives)
    assert caveat(network, 7) and caveat([{"layer": "relu"}, *network], positives)


@pytest.mark.skipif(not (SYSTEM / "fashion-mnist").exists(), reason="needs the real FashionMNIST")
@pytest.mark.parametrize("positive", [0, 3])
def test_the_real_fashion_mnist_is_the_papers_only_with_t_shirts(tmp_path, monkeypatch, positive):
    monkeypatch.setattr(fashion_mnist, "T_SHIRT", positive)
    description = fashion_mnist.prepare(Order("fashion_mnist", tmp_path, tmp_path / "downloads"))
    caveat = seal(tmp_path, "fashion_mnist", "arrays", description).facts["caveat"]
    assert bool(caveat) == bool(positive)
