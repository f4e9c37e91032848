"""The name of the CPU, by which times are compared."""

import pytest

from workflow.running import machine


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("AMD EPYC", "AMD EPYC (family 25, model 1)"),
        ("AMD Ryzen 7 5800X 8-Core Processor   ", "AMD Ryzen 7 5800X 8-Core Processor"),
    ],
)
def test_a_name_without_a_number_gets_its_generation(given, name, tmp_path, monkeypatch):
    core = f"cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: {given}\npower management:\n\n"
    (tmp_path / "cpuinfo").write_text(core * 2)
    monkeypatch.setattr(machine, "_CPUINFO", tmp_path / "cpuinfo")
    assert machine.cpu_name() == name
