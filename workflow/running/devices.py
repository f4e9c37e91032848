"""Whether each framework can really use this machine's GPUs, and if not, why not."""

import json
import os
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from envs.environment import SetupError, ensure, has_nvidia_driver, python_path

LABELS = {"torch": "PyTorch", "tensorflow": "TensorFlow, for TFCO"}
REMEDIES = {
    "torch": (
        "torch's usual build needs NVIDIA's driver 580 and a card newer than the V100, and its "
        "cu126 build serves older ones. See docs/install.md#gpus, or pass device=cpu."
    ),
    "tensorflow": "See docs/install.md#gpus, or leave tfco out of `methods`.",
}
SECONDS_TO_ANSWER = 600  # a first import from a cluster's file system can take minutes

# What TensorFlow logs on its way to finding no GPU.
_CAUSES = re.compile(r"(Could not load dynamic library|failed call to cuInit|Ignoring visible).*")
_PRODUCT = """
import numpy, timeit
a = numpy.ones((512, 512), "float32")
print(2 * 512**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=20)) / 1e9)
"""


@dataclass(frozen=True)
class Probe:
    name: str = ""  # of the device, if it works
    gflops: float = 0.0  # in a convolution's forward and backward pass, in float32
    problem: str = ""


@dataclass(frozen=True)
class Card:
    visible_as: str  # as CUDA_VISIBLE_DEVICES takes it
    uuid: str
    memory_mb: float | None


def gpu_probe(framework: str, python: Path | str) -> Probe:
    """Try the GPU once. The processes that this one starts inherit the answer.

    `python` has torch. For TensorFlow, the environment with its GPU build is made if need be.
    """
    # A job that a cluster runs elsewhere inherits our variables, but not our cards.
    variable, here = f"DTP_PROBED_{framework.upper()}", [platform.node(), slurm_job()]
    known = json.loads(os.environ.get(variable, "{}"))
    if known.get("on") != here:
        try:
            found = probe(framework, python if framework == "torch" else ensure())
        except SetupError as error:
            found = Probe(problem=str(error))
        known = {"on": here, "found": asdict(found)}
        os.environ[variable] = json.dumps(known)
    return Probe(**known["found"])


def probe_gpus(frameworks: Iterable[str], python: Path, *, may_build: bool) -> dict[str, Probe]:
    """What each framework finds. Left out are those that cannot be asked without a build."""
    if not has_nvidia_driver():
        return dict.fromkeys(frameworks, Probe())
    pythons = {"torch": python, "tensorflow": python_path()}
    asked = (name for name in frameworks if may_build or pythons[name].exists())
    return {name: gpu_probe(name, python) for name in asked}


def describe_devices(frameworks: Iterable[str], probes: Mapping[str, Probe]) -> list[str]:
    lines = []
    for name in frameworks:
        if (found := probes.get(name)) is None:
            lines.append(f"{LABELS[name]}: a GPU, if its jobs find one that works.")
        elif found.problem:
            cause = f"the CPU, since the GPU does not work with it: {found.problem}"
            lines += [f"{LABELS[name]}: {cause}", f"  {REMEDIES[name]}"]
        else:
            cards = found.name and f"{len(visible_cards()) or 1} x {found.name}"
            lines.append(f"{LABELS[name]}: {cards or 'the CPU, as there is no NVIDIA driver'}.")
    return lines


def cpu_gflops(python: Path) -> float | None:
    """One core's speed in a float32 matrix product, if that Python is there to measure it."""
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    variables = {**os.environ, **dict.fromkeys(threads, "1")}
    try:
        return float(subprocess.check_output([python, "-P", "-c", _PRODUCT], env=variables))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def probe(framework: str, python: Path | str, device: str = "cuda") -> Probe:
    """In a process of its own, so that no crash and no CUDA context stays with the caller."""
    variables = dict(os.environ)
    if framework == "tensorflow":
        variables |= {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"}
        variables |= cuda_libraries(Path(python))
    command = [str(python), "-P", str(Path(__file__).with_name("gpu_check.py")), framework, device]
    try:
        done = subprocess.run(
            command,
            env=variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_TO_ANSWER,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Probe(problem=str(error))
    if done.returncode:
        last_words = "".join(done.stderr.strip().splitlines()[-1:])
        return Probe(problem=f"its trial died with exit status {done.returncode}: {last_words}")
    found = Probe(**json.loads(done.stdout.splitlines()[-1]))
    if found.problem and (cause := _CAUSES.search(done.stderr)):
        return Probe(problem=f"{found.problem}: {cause[0].partition('; LD_LIBRARY_PATH')[0]}")
    return found


def cuda_libraries(python: Path) -> dict[str, str]:
    """The variables with which this Python's TensorFlow finds all of pip's CUDA libraries.

    TensorFlow 2.21 does not look in cuSOLVER's folder, and without it uses no GPU.
    """
    folders = sorted(map(str, python.parents[1].glob("lib/python*/site-packages/nvidia/*/lib")))
    others = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    return {"LD_LIBRARY_PATH": os.pathsep.join(dict.fromkeys([*folders, *others]))}


def slurm_job() -> str:
    return os.environ.get("SLURM_JOB_ID", "")


def query_gpus(fields: str) -> list[str]:
    try:
        command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return done.stdout.splitlines()


def visible_cards() -> list[Card]:
    listed = [line.split(", ") for line in query_gpus("index,uuid,memory.total")]
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(uuid for _, uuid, _ in listed))
    cards = []
    for name in map(str.strip, chosen.split(",")):
        if name in ("", "-1"):
            break
        own = [row for row in listed if row[0] == name or row[1].startswith(name)]
        _, uuid, memory = own[0] if own else ("", name, "")  # as for a part of a card, under MIG
        cards.append(Card(name, uuid, float(memory) if memory.isdigit() else None))
    return cards
