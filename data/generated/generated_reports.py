"""Made-up sandbox reports, for smoke runs, tests and benchmarks. They describe no real program."""

from collections.abc import Iterator
from random import Random
from typing import Any

_USUAL = ("load_dll", "open_file", "open_key", "query_value", "sleep", "create_window")
_SUSPECT = ("set_value", "write_memory", "connect", "copy_file")
_FOLDERS = ("C:\\WINDOWS\\system32", "C:\\Program Files\\Common", "C:\\Temp")


def rows(count: int, seed: int = 0) -> Iterator[dict[str, Any]]:
    """Two in five are malicious, and make more suspect calls. Some benign ones make a few too."""
    random = Random(seed)
    for index in range(count):
        label = int(index % 5 in (0, 2))
        md5 = f"{random.getrandbits(128):032x}"
        suspicion = random.uniform(0.1, 0.5) if label else random.choice((0, 0, 0, 0.08))
        processes = [_process(random, md5, suspicion) for _ in range(random.randint(1, 2))]
        yield {"id": str(index), "label": label, "report": {"processes": processes}}


def _process(random: Random, md5: str, suspicion: float) -> dict[str, Any]:
    filename = f"c:\\{md5}.exe"
    threads = [
        {
            "tid": str(random.randrange(4000)),
            "calls": [_call(random, filename, suspicion) for _ in range(random.randint(8, 24))],
        }
        for _ in range(random.randint(1, 2))
    ]
    size = int(random.lognormvariate(12, 1.5))
    return {"filename": filename, "md5": md5, "filesize": str(size), "threads": threads}


def _call(random: Random, filename: str, suspicion: float) -> dict[str, Any]:
    op = random.choice(_SUSPECT if random.random() < suspicion else _USUAL)
    number = int(random.paretovariate(0.5))  # a few values are common, and most are rare
    args = {"target": f"{random.choice(_FOLDERS)}\\{op[:4]}{number}.dat"}
    if op == "sleep":
        args = {"milliseconds": str(number)}
    elif op == "connect":
        args = {"host": f"host{number}.invalid", "port": random.choice(("80", "443", "6667"))}
    elif op == "copy_file":
        args["source"] = filename
    return {"op": op, "args": args}
