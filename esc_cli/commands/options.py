"""Options and habits that commands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from esc_cli.errors import EscError, MissingExtraError, visible

F = TypeVar("F", bound=Callable[..., Any])


def note(text: str) -> None:
    """Say something beside the results."""
    click.echo("\n".join(map(visible, text.split("\n"))), err=True)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that cures it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, extra) from None


def listed(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.strip() for value in values for part in value.split(",") if part.strip())


def parts_of_speech(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    from esc_cli.inventory.base import normal_pos

    tags = listed(context, parameter, values)
    if not all(map(normal_pos, tags)):
        raise click.BadParameter("choose from NOUN, VERB, ADJ and ADV")
    return tags


def _device(_: click.Context, __: click.Parameter, value: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+(,\d+)*)?", value.lower()):
        raise click.BadParameter("choose auto, cpu, cuda or cuda:N")
    return value.lower()


def _encoding(_: click.Context, __: click.Parameter, value: str) -> str:
    from esc_cli.io.source import file_encoding

    try:
        return file_encoding(value)
    except EscError as error:
        raise click.BadParameter(str(error)) from None


def encoding_option(*names: str, of: str) -> Callable[[F], F]:
    help = f"Of {of}; XML and a byte order mark declare their own. [default: utf-8]"
    return click.option(*names, default="utf-8", callback=_encoding, metavar="NAME", help=help)


input_file = click.Path(dir_okay=False, allow_dash=True)

model = click.option(
    "-m",
    "--model",
    metavar="MODEL",
    help="`large`, a model folder or a Hugging Face id. [default: shipped]",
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
add_senses = click.option(
    "--add-senses",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="A dictionary whose senses are added to the inventory's.",
)
inventory_encoding = encoding_option("--inventory-encoding", of="dictionaries")


def inventories(command: F) -> F:
    """The options that are the arguments of `open_inventory`."""
    return inventory(add_senses(inventory_encoding(command)))


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding = encoding_option("--encoding", of="text input")
markdown = click.option("--markdown", is_flag=True, help="Print Markdown.")
