"""The `msprt-lite` command: find the subcommand, run it, and turn a failure into one line."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

COMMANDS = ("demo", "replay", "tune", "predict", "paper")
EXTRA_PACKAGES = ("matplotlib", "numpy", "scipy", "sklearn", "tqdm")
EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 130, 141  # What a shell reports for SIGINT and SIGPIPE.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="msprt-lite", description="Turn noisy streams into stable decisions.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module("." + name, __package__)
        description = module.__doc__ or ""
        command = commands.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        module.add_arguments(command)
        command.set_defaults(run_command=module.run_command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A channel name outside the terminal's encoding is escaped, and is still valid Python.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run_command(arguments)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_BROKEN_PIPE
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in EXTRA_PACKAGES:
            raise
        return _report_failure(
            f"this needs {package}; install the extra: pip install 'msprt-lite[lab]'"
        )
    except OSError as error:
        return _report_failure(
            f"{error.filename}: {error.strerror}" if error.filename else str(error)
        )
    except ValueError as error:
        return _report_failure(str(error))
    return 0


def _run_command(arguments: Sequence[str] | None) -> None:
    try:
        options = _build_parser().parse_args(arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _print_message(str(message))
            options.run_command(options)
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Python flushes once more on exit, and would report the error again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def _print_message(message: str) -> None:
    print("msprt-lite:", message, file=sys.stderr)


def _report_failure(message: str) -> int:
    _print_message(message)
    return 1
