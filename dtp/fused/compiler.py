"""Compile the block's C files for this very CPU. Nothing is kept, so nothing can go stale."""

import ctypes
import os
import platform
import shlex
import subprocess
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_SOURCES = [str(Path(__file__).with_name(name)) for name in ("forward.c", "backward.c")]
_THIS_CPU = "-mcpu=native" if platform.machine() in ("arm64", "aarch64") else "-march=native"
_FLAGS = ("-O3", _THIS_CPU, "-ffp-contract=fast", "-fno-strict-aliasing", "-shared", "-fPIC")


def compiled(definitions: Mapping[str, object]) -> ctypes.CDLL | None:
    """The library with these macros defined, or None, with a warning, if it cannot be had."""
    compiler = os.environ.get("CC", "cc")
    macros = [f"-D{name}={value}" for name, value in definitions.items()]
    try:
        with TemporaryDirectory(prefix="dtp-", ignore_cleanup_errors=True) as folder:
            library = str(Path(folder, "block.so"))
            command = [*shlex.split(compiler), *_FLAGS, *macros, *_SOURCES, "-o", library]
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
        f"convolutions are not compiled, so training takes about twice as long ({cause}); "
        "install GCC or Clang, or name one in CC",
        RuntimeWarning,
        stacklevel=2,
    )
