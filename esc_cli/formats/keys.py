"""Key files: an instance id and its sense keys on each line, maybe after a document's id."""

from __future__ import annotations

import re

from esc_cli.document import Sentence
from esc_cli.errors import EscError, InputError
from esc_cli.formats.base import Format, Writer
from esc_cli.inventory.base import normal_key
from esc_cli.io.source import Source

Keys = dict[str, set[str]]
_Line = tuple[int, list[str]]

_SENSE_KEY = re.compile(r"%[1-5]:\d\d:")
_COMMENT = re.compile(r"(?:^|\s)(?:!!|#+(?=\s|$)).*")
_WEIGHT = re.compile(r"/(\d*\.?\d+)$")


def read_keys(source: Source) -> Keys:
    """Lines for the same id merge. In Senseval's layout, a document or a word comes first."""
    lines = read_fields(source)
    senseval = _is_senseval(lines)
    keys: Keys = {}
    documents: dict[str, str] = {}
    for number, fields in lines:
        try:
            if len(fields) < 2 + senseval:
                wanted = "a document, an id" if senseval else "an id"
                raise ValueError(f"expected {wanted} and a sense, found {' '.join(fields)[:60]!r}")
            name, *senses = fields[senseval:]
            if senseval and documents.setdefault(name, fields[0]) != fields[0]:
                raise ValueError(f"the id {name} is in both {documents[name]} and {fields[0]}")
            if not senseval and _names_document(fields) and _has_key(fields[2:]):
                raise ValueError("this line has a document before its id, but others do not")
            keys.setdefault(name, set()).update(_senses(senses, senseval))
        except ValueError as error:
            raise InputError(source.name, number, str(error)) from None
    return keys


def read_fields(source: Source) -> list[_Line]:
    """The words of each line. A comment starts at `!!` or a lone `#`."""
    lines = (
        (number, (_COMMENT.sub("", line) if "!!" in line or "#" in line else line).split())
        for number, line in source.filled_lines()
    )
    # Files that were joined may each have had a byte order mark.
    return [
        (number, [fields[0].lstrip("\ufeff"), *fields[1:]]) for number, fields in lines if fields
    ]


def split_senses(sense: str) -> list[str]:
    """A field may hold several sense keys, but a user's own id may hold anything."""
    if not _SENSE_KEY.search(sense):
        return [sense]
    parts = filter(None, re.split(r"[\s,;|]+", sense))
    return [
        normal_key(part.lower().removeprefix("wn:")) if _SENSE_KEY.search(part) else part
        for part in parts
    ]


def _has_key(fields: list[str]) -> bool:
    return any(map(_SENSE_KEY.search, fields))


def _names_document(fields: list[str]) -> bool:
    """As in `d1 d1.s1.t1` and `art.n art.40001`."""
    if len(fields) < 3 or _SENSE_KEY.search(fields[1]):
        return False
    return fields[1].startswith(re.sub(r"[.-][nvajr]$", "", fields[0]) + ".")


def _is_senseval(lines: list[_Line]) -> bool:
    """Whether the second field is an id. Without sense keys, the ids themselves must show it."""
    rows = [fields for _, fields in lines]
    if any(_has_key(fields[1:2]) for fields in rows):
        return False
    if any(_has_key(fields[2:]) for fields in rows):
        return True
    if not rows or min(map(len, rows)) < 3:
        return False
    firsts, seconds = ({fields[column] for fields in rows} for column in (0, 1))
    return all(map(_names_document, rows)) or len(firsts) < len(seconds) == len(rows)


def _senses(fields: list[str], senseval: bool) -> list[str]:
    senses, weights = [], set()
    for field in fields:
        weight = _WEIGHT.search(field) if senseval or _SENSE_KEY.search(field) else None
        senses += split_senses(field[: weight.start()] if weight else field)
        weights.add(float(weight[1]) if weight else None)
    if len(weights) > 1 and None not in weights:
        raise ValueError("these senses have different weights, but esc gives each an equal share")
    return senses


class KeyWriter(Writer):
    """One key for each target that esc answers: a second would halve its credit."""

    def sentence(self, sentence: Sentence) -> str:
        lines = [f"{target.id} {target.sense}\n" for target in sentence.targets if target.sense]
        for line in lines:
            fields = line.split()
            if len(fields) != 2 and not (fields[1:] and all(map(_SENSE_KEY.search, fields[1:]))):
                raise EscError(
                    f"a key file cannot hold ids with spaces, as in {line.strip()!r}; use -f tsv"
                )
        return "".join(lines)


FORMAT = Format("key", (".key.txt", ".key", ".keys"), writer=KeyWriter)
