"""The name of a user's own network, FILE.py:NAME. Planning checks it, so it needs no torch."""

import ast
from pathlib import Path
from typing import Any

from dtp.trainer.setting import SettingsError, Values


def file_and_name(reference: str) -> tuple[Path, str]:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise SettingsError(
            f"Your own code must be FILE.py:NAME, as in resnet.py:resnet, but is {reference!r}."
        )
    return Path(file).expanduser(), name


def _checked(setting: str, given: Any) -> str:
    file = file_and_name(str(given))[0]
    try:
        ast.parse(file.read_bytes(), str(file))
    except OSError as error:
        raise SettingsError(
            f"{setting}: cannot read {file.absolute()}: {error.strerror}."
        ) from None
    except (SyntaxError, ValueError) as error:
        raise SettingsError(f"{setting}: {file} is not valid Python: {error}.") from None
    return str(given)


NETWORK_FILE = Values("`FILE.py:NAME`", _checked)
