"""What the target `download` runs: get each dataset's files, and prepare nothing.

usage: python -m data.files.fetch JSON, with the settings of the datasets' jobs and `resources`
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from data import backbones
from data.files.progress import say
from data.order import DataError, DataNotSupplied, Order


def fetch_all(datasets: list[dict[str, Any]], resources: str) -> bool:
    """Whether all that can be downloaded is here. One failure does not stop the others."""
    complete = True
    for given in datasets:
        name, module = given["dataset"], import_module(given["module"])
        fetch = None if given["smoke"] else getattr(module, "fetch", None)
        downloads = Path(resources, "downloads", name).absolute()
        order = Order(name, downloads, downloads, options=given["options"])
        try:
            if fetch:
                fetch(order)
            if order.options.get("backbone") and not given["smoke"]:
                backbones.load(order, text=given["module"] in ("data.edos", "data.own"))
            say(f"{name}: {'its files are here' if fetch else 'there is nothing to download'}")
        except DataNotSupplied as error:
            say(f"{name} is skipped. {error}")
        except (DataError, OSError) as error:
            say(f"{name} is missing. {error}")
            complete = False
    return complete


if __name__ == "__main__":
    sys.exit(0 if fetch_all(*json.loads(sys.argv[1])) else 1)
