"""The `dtp` command. A subcommand's module, with all that it imports, loads only when it runs."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

from dtp.cli.arguments import parse
from dtp.detector.tables.source import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["reproduce"]:
        from dtp.cli import reproduce

        return reproduce.main(words[1:])
    options = parse(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name, in any locale
    try:
        with ExitStack() as stack:
            # `kill` and a closed terminal become an exit, which removes temporary files.
            for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
                if signal.getsignal(stop) == signal.SIG_DFL:
                    signal.signal(stop, lambda number, _: sys.exit(128 + number))
                    stack.callback(signal.signal, stop, signal.SIG_DFL)
            import_module(f"dtp.cli.{options.command}").run(options)
        sys.stdout.flush()
    except (InputError, FloatingPointError) as error:
        return _fail(str(error))
    except BrokenPipeError:  # as under `| head`; Python would try to flush again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error}; check the path, its permissions and the free space")
    except MemoryError:
        return _fail(f"{options.file} does not fit in memory; use fewer rows or columns")
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"dtp: {message}", file=sys.stderr)
    return status
