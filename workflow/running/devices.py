"""This machine's GPUs, and whether torch can really use them."""

import json
import os
import platform
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from envs.environment import has_nvidia_driver

GPU_REMEDY = (
    "torch's usual build needs NVIDIA's driver 580 and a card newer than the V100, and its "
    "cu126 build serves older ones. See docs/running.md#gpus, or pass device=cpu."
)
SECONDS_TO_ANSWER = 600  # a first import from a cluster's file system can take minutes
TRIAL = """
import torch
layer = torch.nn.Conv2d(3, 8, 3, device="cuda")
layer(torch.ones(2, 3, 8, 8, device="cuda")).sum().backward()
(layer.weight.grad.flatten(1) @ layer.weight.flatten(1).T).sum().item()
print(torch.cuda.get_device_name())
"""


@dataclass(frozen=True)
class Gpu:
    name: str = ""  # if it works
    problem: str = ""  # if there is a driver, and it does not


@dataclass(frozen=True)
class Card:
    visible_as: str  # as CUDA_VISIBLE_DEVICES takes it
    uuid: str
    memory_mb: float  # infinite, if it is not known


def find_gpu(python: Path | str) -> Gpu:
    """Try the GPU once. The processes that this one starts inherit the answer."""
    # A job that a cluster runs elsewhere inherits our variables, but not our cards.
    here, known = [platform.node(), slurm_job()], json.loads(os.environ.get("DTP_GPU", "{}"))
    if known.get("on") != here:
        known = {"on": here, "found": asdict(_try_gpu(python) if has_nvidia_driver() else Gpu())}
        os.environ["DTP_GPU"] = json.dumps(known)
    return Gpu(**known["found"])


def _try_gpu(python: Path | str) -> Gpu:
    """In a process of its own, so that no crash and no CUDA context stays with the caller."""
    command = [str(python), "-P", "-c", TRIAL]
    try:
        done = subprocess.run(command, capture_output=True, timeout=SECONDS_TO_ANSWER, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Gpu(problem=str(error))
    if done.returncode == 0:
        return Gpu(done.stdout.decode().splitlines()[-1])
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    cause = [line for line in lines if "Error: " in line][-1:] or lines[-1:]
    return Gpu(problem=f"its trial ended with exit status {done.returncode}: {''.join(cause)}")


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
        cards.append(Card(name, uuid, float(memory if memory.isdigit() else "inf")))
    return cards
