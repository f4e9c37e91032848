"""Keep freed memory for the next step."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Stop glibc from returning a step's tensors to the system, only to fault them in again.

    This holds for the whole process, so the library leaves it to programs that own theirs.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it accepts
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
