"""Senses by instance id, from a key file or from any annotated corpus that has ids."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from esc_cli.document import Item, Sentence
from esc_cli.errors import InputError
from esc_cli.formats import fews, raganato
from esc_cli.formats.base import Options
from esc_cli.formats.keys import Keys, read_keys
from esc_cli.formats.recognition import recognise
from esc_cli.inventory.base import normal_key
from esc_cli.io.source import Source


class _Answer(msgspec.Struct):
    id: str | int
    sense: str | None = None


class _Record(msgspec.Struct):
    targets: list[_Answer] = []


def read_answers(path: str) -> Keys:
    source = Source(path)
    kind = recognise(source)
    if kind == "jsonl":
        return _from_jsonl(source)
    if kind == "conllu" or source.head().startswith("id\tleft\tword"):
        raise InputError(source.name, 1, "expected a key file, or annotated XML or JSONL")
    if kind == "text":
        return read_keys(source)
    items: Iterator[Item] = (raganato if kind == "xml" else fews).read(source, Options(gold=True))
    keys: Keys = {}
    for item in items:
        for target in item.targets if isinstance(item, Sentence) else ():
            if target.sense:
                keys.setdefault(target.id, set()).update(_split(target.sense))
    return keys


def _split(sense: str) -> list[str]:
    """An attribute may hold several sense keys, but a user's id may hold spaces."""
    return [normal_key(key) for key in sense.split()] if "%" in sense else [sense]


def _from_jsonl(source: Source) -> Keys:
    keys: Keys = {}
    for number, line in source.filled_lines():
        try:
            record = msgspec.json.decode(line, type=_Record)
        except ValueError as error:
            raise InputError(source.name, number, str(error)) from None
        for target in record.targets:
            if target.sense:
                keys.setdefault(str(target.id), set()).update(_split(target.sense))
    return keys


def gold_of(corpus: str) -> Keys:
    """From `NAME.gold.key.txt` beside `NAME.data.xml`, or else from the corpus's own senses."""
    stem = re.sub(r"(\.data)?\.xml(\.gz)?$", "", corpus)
    beside = (f"{stem}.gold.key.txt{packed}" for packed in ("", ".gz"))
    keys = read_answers(next((name for name in beside if Path(name).exists()), corpus))
    if not keys:
        problem = f"it has no senses, and there is no {Path(stem).name}.gold.key.txt beside it"
        raise InputError(corpus, None, problem)
    return keys
