"""Users' own fields on their way from one format to another."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec


class _Number(float):
    """A number that is written again with the digits that it came with."""

    digits: str


def _number(digits: str) -> float:
    plain = float(digits)
    if repr(plain) == digits:
        return plain
    exact = _Number(plain)
    exact.digits = digits
    return exact


def _constant(name: str) -> float | None:
    """pandas and Python write these, though JSON has none of them."""
    return None if name == "NaN" else _number(name.replace("Infinity", "1e999"))


def _encodable(value: object) -> object:
    return msgspec.Raw(value.digits.encode()) if isinstance(value, _Number) else str(value)


_DECODER = json.JSONDecoder(parse_float=_number, parse_constant=_constant)
_ENCODER = msgspec.json.Encoder(enc_hook=_encodable)
# Legal in JSON, but many programs take them for line ends.
_BREAKS = re.compile("[\x85\u2028\u2029]")


def from_json(text: str) -> Any:
    """Raises `ValueError` or `RecursionError`."""
    try:
        value = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:
            _ENCODER.encode(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"JSON is malformed at character {error.pos}: {error.msg}") from None
    except UnicodeEncodeError:
        raise ValueError("a \\u escape is only half of a character") from None
    return value


def to_json(value: object) -> str:
    """On one line."""
    text = _ENCODER.encode(value).decode()
    return text if text.isascii() else _BREAKS.sub(lambda one: f"\\u{ord(one[0]):04x}", text)


def as_string(value: object) -> str:
    """For formats that have no other type. Numbers, lists and objects are spelled as in JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return to_json(value).strip('"')


def renamed(
    fields: Mapping[str, Any] | None, taken: Collection[str], legal: Callable[[str], str] = str
) -> dict[str, Any]:
    """The fields under `legal` names. One that is `taken` by the format gets `_` before it."""
    result: dict[str, Any] = {}
    for given, value in (fields or {}).items():
        name = legal(given)
        while name in taken or name in result or (name != given and name in (fields or ())):
            name = f"_{name}"
        result[name] = value
    return result


def as_strings(
    fields: Mapping[str, Any] | None, taken: Collection[str], legal: Callable[[str], str] = str
) -> dict[str, str]:
    return {name: as_string(value) for name, value in renamed(fields, taken, legal).items()}


class LongOnce:
    """Gives fields whole the first time, and after that without their very long values, which
    would otherwise be written as often as their document has sentences or targets."""

    _LONGEST = 10_000

    def __init__(self) -> None:
        self._last: object = None
        self._short: dict[str, Any] = {}

    def __call__(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields is self._last:
            return self._short
        self._last = fields
        self._short = {k: v for k, v in fields.items() if len(as_string(v)) <= self._LONGEST}
        return fields
