"""What ./run does once it has found a Python: build the environment, then become the command."""

import os
import sys

from envs.environment import SetupError, ensure, say

USAGE = """\
usage: ./run [--rebuild] COMMAND [ARGUMENT...]

Runs COMMAND in the pinned environment, .venv, which is built first if it needs to be.

  ./run snakemake --cores all --config preset=smoke    the whole pipeline, on tiny data
  ./run pytest                                         the tests
  ./run dtp --help                                     the command for your own data
  ./run --rebuild                                      build afresh, and try again what failed
"""


def main(command: list[str]) -> int:
    if not command or command[0] in ("-h", "--help"):
        print(USAGE, end="", file=sys.stdout if command else sys.stderr)
        return 0 if command else 2
    if rebuild := command[0] == "--rebuild":
        command = command[1:]
    try:
        programs = ensure(rebuild=rebuild).parent
    except SetupError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; the next command starts the build again")
        return 130
    if not command:
        return 0
    os.environ["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])
    try:
        os.execvp(command[0], command)
    except (OSError, ValueError) as error:
        say(f"cannot run {command[0]!r}: {error}. For examples: ./run --help")
        return 127
