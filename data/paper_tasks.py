"""Notice that an edit has made one of the paper's datasets into another task."""

import hashlib
import json

from data.order import Description

#: Their stored runs know them by a hash that leaves out the class numbers.
NAMED_WITHOUT_CLASSES = ("fashion_mnist", "cifar100", "svhn")
#: The checksum of the prepared data and their network, where we have had the real files.
_DATA = {
    "fashion_mnist": "a4a0e8fbf02b96cfc6ca81537e0d2750f114fff3bb6260cb2884b80b90a38be6",
    "cifar100": "2e526fb39fcb6d1f32de83ae4c571c4019dab1f88bc3b04d281a03ced7d77162",
}
#: For the others, the hash of the network and of what makes a sample positive.
_TASKS = {"svhn": "071c16ed53a67a41", "3a4": "45e2918a214deb56", "imagenet": "f1d4b82dc7dbc9ae"}


def departure(name: str, description: Description, checksum: str) -> str:
    """A caveat, unless this is the paper's task, or no dataset of the paper."""
    task = json.dumps([description.network, description.positives], sort_keys=True)
    task_hash = hashlib.sha256(task.encode()).hexdigest()[:16]
    if (_DATA.get(name, checksum), _TASKS.get(name, task_hash)) == (checksum, task_hash):
        return ""
    return "other labels, inputs or layers than the paper's"
