"""Choose and configure torch's device."""

import os
import warnings

import torch

from envs.environment import has_nvidia_driver
from workflow.running.devices import GPU_REMEDY
from workflow.running.machine import Machine, MachineError


def torch_device(machine: Machine, precision: str = "float32") -> torch.device:
    torch.set_num_threads(machine.threads)
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    if machine.device != "cpu":
        if not (problem := _problem_with(device)):
            _configure(device, precision)
            return device
        cause = f"torch {torch.__version__} cannot use a GPU: {problem}"
        if machine.device == "cuda":
            remedy = GPU_REMEDY if has_nvidia_driver() else "Use device=auto or device=cpu."
            raise MachineError(f"device=cuda was asked for, but {cause}\n{remedy}")
        if has_nvidia_driver():
            _warn(f"training on the CPU, since {cause}\n{GPU_REMEDY}")
    if precision == "bf16" and not _cpu_has_bf16():
        _warn("this CPU has no bfloat16 instructions, so precision=bf16 is slower than float32")
    return torch.device("cpu")


def _problem_with(device: torch.device) -> str:
    if torch.version.cuda is None and torch.version.hip is None:
        return "it is a CPU-only build"
    try:
        torch.ones(1, device=device).add(1).item()  # a build may see a card that it cannot drive
    except RuntimeError as error:
        if "out of memory" in str(error):  # it passes, and is no reason for days on the CPU
            raise
        return str(error).strip().splitlines()[0]
    return ""


def _configure(device: torch.device, precision: str) -> None:
    torch.cuda.set_device(device)
    # These two cover every operation. Mixed with the newer flags, they make parts of torch raise.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    torch.backends.cudnn.benchmark = True
    if precision == "bf16" and not torch.cuda.is_bf16_supported(including_emulation=False):
        _warn("this GPU has no bfloat16, so precision=bf16 is slower than float32")


def _cpu_has_bf16() -> bool:
    # Where torch is too old to tell, there is no warning.
    capabilities = getattr(torch.cpu, "get_capabilities", lambda: {"bf16": True})()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=3)
