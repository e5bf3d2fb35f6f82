"""A JSON list of objects, or objects one after another, with their line numbers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from esc_cli.errors import InputError
from esc_cli.io.source import Source

_BETWEEN = re.compile(r"[\s,\[\]]*")


def holds_objects(source: Source) -> bool:
    return bool(re.match(r"(\[\s*)?\{", source.head()))


def objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    """The whole file is held in memory."""
    text, decoder = "".join(source.text()), json.JSONDecoder()
    line, counted, place = 1, 0, 0
    while (gap := _BETWEEN.match(text, place)) and gap.end() < len(text):
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        try:
            record, place = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise InputError(source.name, error.lineno, f"bad JSON: {error.msg}") from None
        except (ValueError, RecursionError):
            raise InputError(source.name, line, "bad JSON: a value is too large") from None
        if not isinstance(record, dict):
            raise InputError(source.name, line, "expected a JSON object")
        yield line, record
