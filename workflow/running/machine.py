"""Where a job runs. None of it is part of a record's name."""

import platform
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_CPUINFO = Path("/proc/cpuinfo")


@dataclass(frozen=True)
class Machine:
    device: str = "auto"  # or "cpu", "cuda"
    threads: int = 1


class MachineError(Exception):
    """The machine cannot do what was asked. The message names the remedy."""


class SkipError(MachineError):
    """The job cannot run as it was asked for, through no fault."""


def cpu_name() -> str:
    with suppress(OSError, KeyError):
        cpu = dict(re.findall(r"^(.+?)\s*: (.*\S)", _CPUINFO.read_text(), re.MULTILINE))
        if re.search(r"\d", name := cpu["model name"]):
            return str(name)
        # A virtual machine gives one name, such as "AMD EPYC", to CPUs of very different speeds.
        return f"{name} (family {cpu['cpu family']}, model {cpu['model']})"
    if platform.system() == "Darwin":
        return subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
    return platform.machine()


def describe(machine: Machine, device: str = "cpu", **more: object) -> dict[str, object]:
    return {"cpu": cpu_name(), "device": device, "threads": machine.threads, "processes": 1, **more}
