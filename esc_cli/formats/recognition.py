"""Which format an input has."""

from __future__ import annotations

from esc_cli.formats import input_formats
from esc_cli.io.source import Source


def recognise(source: Source) -> str:
    """By the extension, or else by how the input starts."""
    readable = input_formats().values()
    for format in readable:
        if source.suffix in format.suffixes and format.recognises:
            return format.name
    head = source.head().replace("\0", "")
    return next((one.name for one in readable if one.recognises and one.recognises(head)), "text")
