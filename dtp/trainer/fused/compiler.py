"""Compile the block's C files for this very CPU. Nothing outlasts the command."""

import ctypes
import hashlib
import os
import pkgutil
import platform
import shlex
import subprocess
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from dtp.records.files import atomic

#: This variable names a folder through which the jobs of one command share what they compile.
SHARED = "DTP_COMPILED"
_SOURCES = "forward.c", "backward.c", "first_layer.c"
_HEADERS = ("block.h", "direct.h", "winograd.h")
_THIS_CPU = "-mcpu=native" if platform.machine() in ("arm64", "aarch64") else "-march=native"
_FLAGS = ("-O3", _THIS_CPU, "-ffp-contract=fast", "-fno-strict-aliasing", "-shared", "-fPIC")


def compiled(definitions: Mapping[str, object]) -> ctypes.CDLL | None:
    """The library with these macros defined, or None, with a warning, if it cannot be had."""
    compiler = os.environ.get("CC", "cc")
    options = [*_FLAGS, *(f"-D{name}={value}" for name, value in definitions.items())]
    # Through the import system, which in a job serves the very bytes that were hashed.
    files = {name: pkgutil.get_data(__package__, name) or b"" for name in _SOURCES + _HEADERS}
    key = hashlib.sha256(repr([compiler, options, files, platform.node()]).encode()).hexdigest()
    try:
        with TemporaryDirectory(prefix="dtp-", ignore_cleanup_errors=True) as folder:
            if not (library := Path(os.environ.get(SHARED, folder), f"{key}.so")).exists():
                for name, content in files.items():
                    Path(folder, name).write_bytes(content)
                sources = [str(Path(folder, name)) for name in _SOURCES]
                with atomic(library) as output:
                    command = [*shlex.split(compiler), *options, *sources, "-o", str(output)]
                    subprocess.run(command, capture_output=True, text=True, check=True)
            return ctypes.CDLL(str(library.absolute()))
    except subprocess.CalledProcessError as error:
        _warn(f"{compiler} failed: {error.stderr.strip()[:200]}")
    except (OSError, ValueError) as error:
        _warn(str(error))
    return None


@cache
def _warn(cause: str) -> None:
    warnings.warn(
        f"convolutions are not compiled, so training takes several times as long ({cause}); "
        "install GCC or Clang, or name one in CC",
        RuntimeWarning,
        stacklevel=2,
    )
