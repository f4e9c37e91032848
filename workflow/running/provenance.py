"""The commit and the packages that a record names."""

import platform
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

#: By the module that each provides.
_PACKAGES = {
    **{name: (name,) for name in ("numpy", "torch", "highspy", "transformers")},
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
    "tensorflow_constrained_optimization": ("tensorflow-constrained-optimization",),
    "ap_perf": ("ap-perf",),
    "sklearn": ("scikit-learn",),
}


def commit(checkout: Path) -> str | None:
    if not (checkout / ".git").exists():
        return None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        done = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


def imported_packages() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for module in filter(sys.modules.__contains__, _PACKAGES):
        for distribution in _PACKAGES[module]:
            with suppress(metadata.PackageNotFoundError):
                versions[distribution] = metadata.version(distribution)
    return versions
