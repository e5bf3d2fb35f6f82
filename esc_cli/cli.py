"""The `esc` command."""

from __future__ import annotations

import gc
import importlib
import io
import os
import signal
import sys
from typing import Any

import click

from esc_cli import __version__
from esc_cli.errors import EscError

_COMMANDS = {
    "annotate": "commands.annotate",
    "score": "commands.score",
    "senses": "commands.senses",
    "stats": "commands.stats",
    "wic": "commands.wic",
    "overlap": "commands.overlap",
    "info": "commands.info",
    "train": "training.command",
    "experiment": "training.experiment_command",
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

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EscError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            # The reader has all it wants. Python would complain when it flushes stdout at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise click.exceptions.Exit(0) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="esc")
def cli() -> None:
    """Tag each word of a corpus with its dictionary sense."""


def main() -> None:
    # NumPy's products here are small, and its spinning threads would take the model's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A window of sentences is many small objects without cycles, which are not worth searching.
    gc.set_threshold(200_000)
    # A scheduler's SIGTERM should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    cli(prog_name="esc")
