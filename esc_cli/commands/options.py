"""Options and habits that commands share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

import click

from esc_cli.errors import MissingExtraError


def note(text: str) -> None:
    """Say something beside the results."""
    click.echo(text, err=True)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that cures it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, extra) from None


def _device(_: click.Context, __: click.Parameter, value: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+(,\d+)*)?", value.lower()):
        raise click.BadParameter("choose auto, cpu, cuda or cuda:N")
    return value.lower()


def _encoding(_: click.Context, __: click.Parameter, value: str) -> str:
    try:
        "a".encode(value)
    except LookupError:
        raise click.BadParameter(f"no text encoding is called {value}") from None
    return value


input_file = click.Path(dir_okay=False, allow_dash=True)

model = click.option(
    "-m", "--model", metavar="MODEL", help="A model folder or Hugging Face id. [default: shipped]"
)
device = click.option(
    "--device",
    default="auto",
    callback=_device,
    metavar="auto|cpu|cuda[:N]",
    help="auto takes a GPU if one works.",
)
threads = click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="CPU threads. [default: all cores]"
)
inventory = click.option(
    "--inventory",
    type=click.Path(dir_okay=False),
    help="Your dictionary, in place of WordNet: TSV, CSV, JSONL, WN-LMF or FEWS senses.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding = click.option(
    "--encoding",
    default="utf-8",
    callback=_encoding,
    metavar="NAME",
    help="Of text input; XML declares its own. [default: utf-8]",
)
markdown = click.option("--markdown", is_flag=True, help="Print Markdown.")
