"""Which format an input has."""

from __future__ import annotations

import re

from esc_cli.formats.names import INPUT_SUFFIXES
from esc_cli.io.source import Source

_OPENINGS = {
    "xml": r"(\ufffd\ufffd)?<(\?xml|!--|!DOCTYPE|(\w+:)?(corpus|text|sentence)\b)",
    "jsonl": r'\{\s*"',
    "conllu": (
        r"(#[^\r\n]*[\r\n]+)*+\d+(-\d+)?(\t[^\t\r\n]*){9}"
        r"|#\s*(sent_id|text\s*=|newdoc|global\.columns)"
    ),
    "fews": r"[^\r\n]*</WSD>[^\r\n]*\t",
}


def recognise(source: Source) -> str:
    """By the extension, or else by how the input starts."""
    if source.suffix in INPUT_SUFFIXES:
        return INPUT_SUFFIXES[source.suffix]
    head = source.head().replace("\0", "")
    return next((name for name, start in _OPENINGS.items() if re.match(start, head)), "text")
