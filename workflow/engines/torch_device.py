"""Choose and configure torch's device."""

import os
import warnings

import torch

from envs.environment import has_nvidia_driver
from workflow.running.machine import NO_GPU, Machine, MachineError


def torch_device(machine: Machine, precision: str = "float32") -> torch.device:
    torch.set_num_threads(machine.threads)
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    if machine.device != "cpu" and torch.cuda.is_available() and _has_kernels_for(device):
        torch.cuda.set_device(device)
        mode = "tf32" if precision == "tf32" else "ieee"
        torch.backends.cuda.matmul.fp32_precision = mode
        torch.backends.cudnn.conv.fp32_precision = mode  # type: ignore[attr-defined]
        torch.backends.cudnn.benchmark = True
        if precision == "bf16" and not torch.cuda.is_bf16_supported(including_emulation=False):
            _warn("this GPU has no bfloat16, so precision=bf16 is slower than float32")
        return device
    if machine.device == "cuda":
        raise MachineError(NO_GPU.format(f"torch {torch.__version__}"))
    if machine.device == "auto" and has_nvidia_driver() and torch.version.cuda is None:
        _warn(
            f"there is an NVIDIA driver, but torch {torch.__version__} is a CPU-only build; "
            "install a CUDA build of torch, or pass device=cpu"
        )
    if precision == "bf16" and not _cpu_has_bf16():
        _warn("this CPU has no bfloat16 instructions, so precision=bf16 is slower than float32")
    return torch.device("cpu")


def _has_kernels_for(device: torch.device) -> bool:
    """A build of torch may see a card that is too old or too new for it."""
    try:
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        if "no kernel image" not in str(error):
            raise
        _warn(f"torch {torch.__version__} was not built for this GPU; install a build that is")
        return False
    return True


def _cpu_has_bf16() -> bool:
    if not hasattr(torch.cpu, "get_capabilities"):  # older releases
        return bool(torch.cpu._is_avx512_bf16_supported())
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=3)
