"""The pins, the requirements and the package's metadata agree."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def requirements(name):
    lines = (ROOT / "envs" / name).read_text().splitlines()
    parsed = [Requirement(line) for line in lines if line and line[0] not in "#-"]
    return {canonicalize_name(each.name): each for each in parsed}


def test_everything_that_is_installed_by_name_has_a_pin():
    names = {name for file in (ROOT / "envs").glob("*.txt") for name in requirements(file.name)}
    pins = requirements("pins.txt")
    assert names == {name for name, pin in pins.items() if str(pin.specifier).startswith("==")}


def test_the_pinned_environment_satisfies_the_package_and_its_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = requirements("pins.txt")
    installed = requirements("main.txt") | requirements("tensorflow.txt") | requirements("tfco.txt")
    for line in project["dependencies"] + project["optional-dependencies"]["benchmark"]:
        wanted = Requirement(line)
        assert wanted.name in installed
        (pin,) = pins[wanted.name].specifier
        assert pin.version in wanted.specifier, line


def test_the_pins_leave_torch_free_to_choose_its_cuda():
    assert not [name for name in requirements("pins.txt") if name.startswith(("nvidia", "cuda"))]
