"""The steps of a build: a virtual environment, pip, and a trial import."""

import re
import shlex
import shutil
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from envs.errors import SetupError

_LARGE_DOWNLOAD = re.compile(r"\s*Downloading .*\((\d{2,}\.\d MB|[\d.]+ GB)\)")
_RARELY_IMPORTED = r"/tests/|/torch/testing/|/transformers/models/(?!auto/|resnet/)"


def say(message: str) -> None:
    """Report on stderr, since stdout belongs to the command that the user asked for."""
    print(f"set-up: {message}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Installer:
    folder: Path
    log: Path
    lock: TextIO

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def create(self, base: Path) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._run(
            [base, "-I", "-m", "venv", self.folder],
            f"{base} could not make a virtual environment",
            "On Debian and Ubuntu, install the package python3-venv.",
        )

    def install(self, requirements: Path, *options: str) -> None:
        say(f"installing envs/{requirements.name}")
        pip = ["-m", "pip", "install", "--no-compile", "--no-user", "--disable-pip-version-check"]
        self._run(
            [self.python, "-I", *pip, *options, "-r", requirements],
            f"pip could not install envs/{requirements.name}",
            "Check the network, pip's index and the free disk space.",
        )

    def uninstall(self, packages: list[str]) -> None:
        self._run(
            [self.python, "-I", "-m", "pip", "uninstall", "--yes", *packages],
            "pip could not remove the packages that the pins have dropped",
            "The next command builds the environment afresh.",
        )

    def compile_modules(self) -> None:
        """As pip would, but on every core. With PYTHONDONTWRITEBYTECODE nothing else does it."""
        say("compiling the modules")
        command = [str(self.python), "-I", "-m", "compileall", "-j0", "-x", _RARELY_IMPORTED, "."]
        # Some packages ship files that do not compile, so the exit status means nothing.
        subprocess.run(command, cwd=self.folder / "lib", capture_output=True, check=False)

    def try_import(self, module: str) -> None:
        self._run(
            [self.python, "-I", "-c", f"import {module}"],
            f"{module} was installed, but fails to load",
            "Check that this system meets the requirements in docs/install.md.",
        )

    def link_project(self, root: Path) -> None:
        """Make the checkout importable and add `dtp`, as an editable install would, but offline."""
        (packages,) = self.folder.glob("lib/python*/site-packages")
        (packages / "deeptoppush.pth").write_text(f"{root}\n", encoding="utf-8")
        start = "import sys; from dtp.cli import main; sys.argv[0] = 'dtp'; sys.exit(main())"
        command = shlex.join([str(self.python), "-P", "-c", start])
        script = self.folder / "bin" / "dtp"
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
        script.chmod(0o755)

    def _run(self, command: list[str | Path], cause: str, remedy: str) -> None:
        last_lines: deque[str] = deque(maxlen=6)
        # The child shares the lock: if only we are killed, no new build starts beside it.
        with (
            self.log.open("a", encoding="utf-8", buffering=1) as log,
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[self.lock.fileno()],
                text=True,
                errors="replace",
            ) as child,
        ):
            for line in child.stdout or ():
                log.write(line)
                if line.strip():
                    last_lines.append(f"    {line.strip()[:300]}\n")
                if _LARGE_DOWNLOAD.match(line):
                    say(line.strip())
        if child.returncode:
            raise SetupError(
                f"{cause} (exit status {child.returncode}):\n{''.join(last_lines)}"
                f"{remedy} The whole output is in {self.log}."
            )
