"""The `esc` command."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from esc_cli import __version__
from esc_cli.errors import EscError, visible
from esc_cli.io.sink import NamedFile

_COMMANDS = {
    "annotate": "commands.annotate",
    "count": "commands.count",
    "find": "commands.find",
    "score": "commands.score",
    "senses": "commands.senses",
    "stats": "commands.stats",
    "wic": "commands.wic",
    "overlap": "commands.overlap",
    "info": "commands.info",
    "train": "training.command",
    "experiment": "training.experiments.command",
    "export": "export.command",
}


class _Commands(click.Group):
    """Loads commands by name, and prints what a user can cure as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"esc_cli.{_COMMANDS[cmd_name]}").command
        command.name = cmd_name
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_lines():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_as_lines():
            return super().invoke(ctx)


@contextmanager
def _errors_as_lines() -> Iterator[None]:
    try:
        yield
        return
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.ClickException as error:
        error.message = visible(error.message)  # type: ignore[misc]
        raise
    except EscError as error:
        problem = str(error)
    except BrokenPipeError:  # The reader has all it wants.
        _abandon_stdout()
        raise click.exceptions.Exit(0) from None
    except OSError as error:
        if error.filename == "stdout":
            _abandon_stdout()
        place = f"{error.filename}: " if error.filename else ""
        problem = f"{place}{error.strerror or error}"
    except UnicodeEncodeError as error:
        around = error.object[max(0, error.start - 30) : error.end + 30]
        problem = f"this is not valid Unicode text: {around}"
    except MemoryError:
        problem = "out of memory"
    raise click.ClickException(visible(problem))


def _abandon_stdout() -> None:
    """Python would complain when it flushes stdout at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="esc")
def cli() -> None:
    """Tag each word of a corpus with its dictionary sense."""


def main() -> None:
    # NumPy's products here are small, and its spinning threads would take the model's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A window of sentences is many small objects without cycles, which are not worth searching.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # Nor are the caches at the end.
    # A scheduler's SIGTERM and a closed terminal clean up as Ctrl-C does, unless under nohup.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    _prepare_streams()
    cli(prog_name="esc")


def _prepare_streams() -> None:
    # The next file to be opened would take the place of a closed stream. Writing to this one fails.
    for stream in (sys.stdin, sys.stdout):
        if stream is None:
            os.open(os.devnull, os.O_RDONLY)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    else:
        buffer = io.BufferedWriter(NamedFile(1, "w", "stdout"))
        sys.stdout = io.TextIOWrapper(buffer, "utf-8", newline="\n", line_buffering=True)
