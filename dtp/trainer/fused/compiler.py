"""Compile the block's C files for this very CPU. Nothing is kept, so nothing can go stale."""

import ctypes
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

_SOURCES = "forward.c", "backward.c", "first_layer.c"
_HEADERS = ("block.h", "direct.h", "winograd.h")
_THIS_CPU = "-mcpu=native" if platform.machine() in ("arm64", "aarch64") else "-march=native"
_FLAGS = ("-O3", _THIS_CPU, "-ffp-contract=fast", "-fno-strict-aliasing", "-shared", "-fPIC")


def compiled(definitions: Mapping[str, object]) -> ctypes.CDLL | None:
    """The library with these macros defined, or None, with a warning, if it cannot be had."""
    compiler = os.environ.get("CC", "cc")
    macros = [f"-D{name}={value}" for name, value in definitions.items()]
    try:
        with TemporaryDirectory(prefix="dtp-", ignore_cleanup_errors=True) as folder:
            # Through the import system, which in a job serves the very bytes that were hashed.
            for name in _SOURCES + _HEADERS:
                Path(folder, name).write_bytes(pkgutil.get_data("dtp.trainer.fused", name) or b"")
            sources = [str(Path(folder, name)) for name in _SOURCES]
            library = str(Path(folder, "block.so"))
            command = [*shlex.split(compiler), *_FLAGS, *macros, *sources, "-o", library]
            subprocess.run(command, capture_output=True, text=True, check=True)
            return ctypes.CDLL(library)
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
