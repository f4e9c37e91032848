"""Made-up rows in the layout of EMBER 2018, for smoke runs and tests."""

from collections.abc import Iterator
from random import Random
from typing import Any

_USUAL = ("CreateFileW", "ReadFile", "GetLastError", "HeapAlloc", "CloseHandle", "LoadLibraryA")
_SUSPECT = ("VirtualAllocEx", "WriteProcessMemory", "SetWindowsHookExA")
_DIRECTORIES = ("EXPORT_TABLE", "IMPORT_TABLE", "RESOURCE_TABLE", "CERTIFICATE_TABLE")


def rows(count: int, labels: tuple[int, ...], seed: int) -> Iterator[dict[str, Any]]:
    """Rows whose labels go round `labels`."""
    random = Random(seed)
    for index in range(count):
        label = labels[index % len(labels)]
        yield {
            "sha256": f"{random.getrandbits(256):064x}",
            "md5": f"{random.getrandbits(128):032x}",
            "appeared": f"2018-{random.randint(1, 12):02}",
            "label": label,
            "avclass": "generated" if label == 1 else "",
            **_features(random, label == 1),
        }


def _features(random: Random, malicious: bool) -> dict[str, Any]:
    size = int(random.lognormvariate(12, 1))
    packed = random.random() < (0.8 if malicious else 0.05)

    def histogram(bins: int) -> list[int]:
        return [int(size * random.random() / (bins if packed else 4 + 4 * i)) for i in range(bins)]

    imports = {"KERNEL32.dll": random.sample(_USUAL, random.randint(1, 6))}
    imports[f"lib{random.randrange(1000)}.dll"] = [f"Call{random.randrange(99)}" for _ in range(3)]
    if random.random() < (0.7 if malicious else 0.05):
        imports["KERNEL32.dll"] += random.sample(_SUSPECT, 2)
    sections = [
        {
            "name": name,
            "size": random.randrange(size + 1),
            "entropy": random.uniform(7, 8) if packed else random.uniform(2, 7),
            "vsize": random.randrange(size + 1),
            "props": ["MEM_READ", "MEM_EXECUTE" if name == ".text" else "MEM_WRITE"],
        }
        for name in (".text", ".data", ".rsrc")[: random.randint(1, 3)]
    ]
    return {
        "histogram": histogram(256),
        "byteentropy": histogram(256),
        "strings": {"numstrings": size // 90, "printabledist": histogram(96), "urls": 0},
        "general": {"size": size, "has_signature": int(random.random() < 0.3)},
        "header": {
            "coff": {"timestamp": random.getrandbits(31), "characteristics": ["EXECUTABLE_IMAGE"]},
            "optional": {"magic": "PE32", "dll_characteristics": [], "sizeof_code": size // 2},
        },
        "section": {"entry": ".text", "sections": sections},
        "imports": imports,
        "exports": [f"Export{random.randrange(99)}" for _ in range(random.choice((0, 0, 2)))],
        "datadirectories": [
            {"name": name, "size": random.choice((0, 40, 200)), "virtual_address": 4096}
            for name in _DIRECTORIES
        ],
    }
