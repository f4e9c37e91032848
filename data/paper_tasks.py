"""Notice that an edit has made one of the paper's datasets into another task."""

import hashlib
import json

from data.order import Description

#: The hash of the prepared data and their network, where we have had the real files.
_DATA = {
    "fashion_mnist": "06e8505f1acbf1518e4e90c956175b989582f7e3da6671cb4e7472a7bde1d875",
    "cifar100": "accbbf961dd40b53dcf5f3f41ca5e9f875871077dd9ac64b34bd52e10f9fddf7",
}
#: For the others, the hash of the network and of what makes a sample positive.
_TASKS = {"svhn": "071c16ed53a67a41", "3a4": "45e2918a214deb56", "imagenet": "f1d4b82dc7dbc9ae"}


def departure(name: str, description: Description, data_hash: str) -> str:
    """A caveat, unless this is the paper's task, or no dataset of the paper."""
    task = json.dumps([description.network, description.positives], sort_keys=True)
    task_hash = hashlib.sha256(task.encode()).hexdigest()[:16]
    if (_DATA.get(name, data_hash), _TASKS.get(name, task_hash)) == (data_hash, task_hash):
        return ""
    return "other labels, inputs or layers than the paper's"
