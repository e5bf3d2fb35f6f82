"""The table of formats. To add one, write a module with a `FORMAT` and name it here."""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from esc_cli.formats.base import Format

# Where several formats recognise an input, the first has it.
_MODULES = (
    "raganato",
    "jsonl",
    "conllu",
    "fews",
    "text",
    "lines",
    "keys",
    "tsv",
    "table",
    "page",
)


@functools.cache
def formats() -> dict[str, Format]:
    """By name. They load on first use, so that `esc --help` does not wait for them."""
    found = (importlib.import_module(f"{__name__}.{module}").FORMAT for module in _MODULES)
    return {format.name: format for format in found}


def input_formats() -> dict[str, Format]:
    return {name: format for name, format in formats().items() if format.read}


def output_formats() -> dict[str, Format]:
    return {name: format for name, format in formats().items() if format.writer}


def implied_format(path: str) -> str | None:
    """The output format that a file's name asks for."""
    name = path.lower().removesuffix(".gz")
    named = (format.name for format in output_formats().values() if name.endswith(format.suffixes))
    return next(named, None)
