"""The `dtp` command. A subcommand's module, with all that it imports, loads only when it runs."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from dtp.cli.arguments import build_parser
from dtp.tables.source import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["reproduce"]:
        from dtp.cli import reproduce

        return reproduce.main(words[1:])
    options = build_parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name, in any locale
    try:
        import_module(f"dtp.cli.{options.command}").run(options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:  # as under `| head`; Python would try to flush again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error}; check the path, its permissions and the free space")
    except MemoryError:
        return _fail(f"{options.file} does not fit in memory; use fewer rows or columns")
    except KeyboardInterrupt:
        _fail("interrupted")
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"dtp: {message}", file=sys.stderr)
    return 1
