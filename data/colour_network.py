"""The network that CIFAR-100 and SVHN share."""

from dtp.layers import Layer

INPUT_SHAPE = (32, 32, 3)
FEATURES = "32 x 32 x 3"


def _block(channels: int) -> list[Layer]:
    return [
        {"layer": "conv", "channels": channels, "kernel": 3, "padding": 1},
        {"layer": "relu"},
        {"layer": "max_pool", "size": 2},
    ]


NETWORK: list[Layer] = [
    *_block(64),
    *_block(128),
    *_block(128),
    {"layer": "flatten"},
    {"layer": "dense", "units": 1},
]
