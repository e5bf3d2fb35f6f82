"""The table of formats. To add one, write a module with a `FORMAT` and name it here."""

from __future__ import annotations

import functools
import importlib
import os
import re
from typing import TYPE_CHECKING

from esc_cli.errors import EscError

if TYPE_CHECKING:
    from esc_cli.formats.base import Format

# Where several formats recognise an input, the first has it.
_MODULES = (
    "parquet",
    "tei",
    "concordance",
    "vrt",
    "raganato",
    "jsonl",
    "conllu",
    "fews",
    "text",
    "lines",
    "keys",
    "tsv",
    "csv",
    "table",
    "page",
)
_NEUTRAL = (".out", ".tmp", ".temp", ".new")
"""Extensions that promise no format."""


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
    """The output format that a file's name asks for, if it asks. Refuses one that esc lacks."""
    from esc_cli.io.packing import unpacked

    name, written = unpacked(path.lower()), output_formats().values()
    found = next((format.name for format in written if name.endswith(format.suffixes)), None)
    suffix = os.path.splitext(name)[1]
    is_device = os.path.exists(path) and not os.path.isfile(path)
    if not (found or is_device or suffix in _NEUTRAL) and re.fullmatch(r"\.[a-z]\w{0,7}", suffix):
        known = ", ".join(f"{format.name} ({format.suffixes[0]})" for format in written)
        raise EscError(f"no output format has the extension {suffix}; choose with -f from {known}")
    return found
