"""What this machine offers: a Python that the pins serve, and an NVIDIA driver."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

from envs.errors import SetupError

PYTHONS = ("3.11", "3.12", "3.13")
PLATFORMS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")}

_DRIVER_FILES = ("/proc/driver/nvidia/version", "/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")
_DESCRIBE = """
import os, platform, sys, sysconfig
print("%d.%d" % sys.version_info[:2] + "t" * bool(sysconfig.get_config_var("Py_GIL_DISABLED")))
print(platform.python_implementation())
print(os.path.realpath(sys.executable))
"""


def has_nvidia_driver() -> bool:
    return any(Path(name).exists() for name in _DRIVER_FILES)


def check_platform() -> None:
    system, machine = platform.system(), platform.machine()
    if (system, machine) not in PLATFORMS:
        raise SetupError(
            f"The pinned PyTorch has no build for {system} on {machine}. Use Linux, WSL on "
            "Windows, or an Apple-silicon Mac with a native (arm64) Python; or set DTP_PYTHON "
            "to an interpreter in which you have installed the packages yourself."
        )


def base_python() -> Path:
    """The running Python if the pins serve it, or else the newest such one on PATH."""
    names = [sys.executable, *(f"python{version}" for version in reversed(PYTHONS)), "python3"]
    for candidate in filter(None, map(shutil.which, names)):
        answer = subprocess.run(
            [candidate, "-I", "-c", _DESCRIBE], capture_output=True, text=True, check=False
        )
        match answer.stdout.splitlines():
            case [version, "CPython", path] if version in PYTHONS:
                return Path(path)
    raise SetupError(
        f"The pins serve CPython {PYTHONS[0]} to {PYTHONS[-1]}, but this is Python "
        f"{platform.python_version()}, and PATH has none of those. Install one, for example with "
        f"`brew install python@{PYTHONS[-1]}`, `conda create -n dtp python={PYTHONS[-1]}` or "
        f"`pyenv install {PYTHONS[-1]}`, put it on PATH, and run the command again."
    )
