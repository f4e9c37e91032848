import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from dtp.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def dtp(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. An exception, which would be a traceback, escapes."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        capsys.readouterr()
        try:
            status = main([*command.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


def make_payments(rows, seed=0):
    random = np.random.default_rng(seed)
    fraud = random.random(rows) < 0.2
    cities = np.array(["Köln", "Zürich", "New York", "São Paulo"])
    frame = pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "day": pd.date_range("2024-01-13", periods=rows, freq="6h").strftime("%Y-%m-%d"),
            "amount": random.lognormal(6 + 1.5 * fraud, 1).round(2),
            "balance": random.normal(-2.0 * fraud, 1).round(3),
            "city": np.where(
                fraud & (random.random(rows) < 0.6), "Köln", random.choice(cities, rows)
            ),
            "note": [
                f"{'urgent' if f and i % 2 else 'usual'} order {i}" for i, f in enumerate(fraud)
            ],
            "abroad": random.random(rows) < 0.2 + 0.4 * fraud,
            "fraud": fraud.astype(int),
        }
    )
    frame.loc[random.random(rows) < 0.05, "balance"] = np.nan
    return frame


def make_reports(rows, seed=0):
    """Nested documents, in which a write to a system folder gives the class away."""
    random = np.random.default_rng(seed)
    for number in range(rows):
        bad = bool(random.random() < 0.3)
        calls = [
            {"name": str(random.choice(["open", "read"])), "path": f"/home/{random.integers(20)}"}
            for _ in range(random.integers(1, 4))
        ]
        calls += [{"name": "write", "path": "/etc/hosts"}] * bad
        size = int(random.integers(1000))
        yield {"name": f"r{number}", "size": size, "calls": calls, "verdict": {"bad": bad}}


@pytest.fixture(scope="session")
def payments():
    return make_payments


@pytest.fixture(scope="session")
def write_reports():
    def write(path, rows, seed=0):
        path.write_text("".join(json.dumps(report) + "\n" for report in make_reports(rows, seed)))
        return path

    return write
