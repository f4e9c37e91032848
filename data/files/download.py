"""Fetching one file from its mirrors, so that it appears whole and checked, or not at all."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from data.files.progress import Progress, say
from data.order import DataError, DataMissing
from dtp.files import atomic

PAUSES = (0.0, 1.0, 3.0)  # seconds before each round over the mirrors
TIMEOUT = (4.0, 30.0)  # seconds to connect, and seconds of silence
_PASSING_REFUSALS = (408, 429)


class _Failure(Exception):
    def __init__(self, reason: str, *, worth_retrying: bool) -> None:
        super().__init__(reason)
        self.worth_retrying = worth_retrying


def download(mirrors: Sequence[str], target: Path, check: Callable[[Path], None]) -> None:
    """Write `target` from the first mirror whose file `check` passes without a DataError."""
    reasons: dict[str, str] = {}
    hopeful = list(mirrors)
    for pause in PAUSES:
        if hopeful:
            time.sleep(pause)
        for address in tuple(hopeful):
            say(f"Downloading {address}")
            try:
                with atomic(target) as temporary:
                    _fetch(address, temporary, target.name)
                    _inspect(temporary, check)
                return
            except _Failure as failure:
                reasons[address] = str(failure)
                if not failure.worth_retrying:
                    hopeful.remove(address)
    tried = "".join(f"\n  {address}\n    ({reason})" for address, reason in reasons.items())
    raise DataMissing(f"Could not download {target.name} from{tried}")


def is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(512).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    return start.startswith((b"<!doctype", b"<html", b"<head", b"<?xml", b"<!--"))


def _fetch(address: str, path: Path, name: str) -> None:
    import pooch
    import requests
    from urllib3.exceptions import MaxRetryError

    try:
        with Progress(name, unit="bytes") as progress:
            fetch = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=TIMEOUT)
            fetch(address, str(path), None)
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else 0
        passing = status >= 500 or status in _PASSING_REFUSALS
        raise _Failure(f"HTTP status {status}", worth_retrying=passing) from None
    except requests.exceptions.SSLError as error:
        raise _Failure(f"no secure connection: {error}", worth_retrying=False) from None
    except requests.RequestException as error:
        if error.args and isinstance(error.args[0], MaxRetryError):
            # Never connected. Offline, more attempts would only make the user wait.
            raise _Failure("no connection", worth_retrying=False) from None
        raise _Failure("the transfer broke off", worth_retrying=True) from None


def _inspect(path: Path, check: Callable[[Path], None]) -> None:
    if is_web_page(path):
        raise _Failure("a web page came in place of the file", worth_retrying=False)
    try:
        check(path)
    except DataError as error:
        reason = str(error).splitlines()[0].replace(str(path), "the file")
        raise _Failure(reason, worth_retrying=True) from None
