"""Senses of some words of a raw text, kept apart from it and placed by their offsets."""

from __future__ import annotations

import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from esc_cli.document import Target
from esc_cli.errors import InputError
from esc_cli.inventory.base import Inventory
from esc_cli.io.source import Source
from esc_cli.pipeline.passages import Passage

from .labels import Example, Label


class _Row(NamedTuple):
    offset: int
    form: str
    keys: list[str]
    line: int


def standoff_labels(path: Path, passages: Sequence[Passage], inventory: Inventory) -> list[Example]:
    """Each passage's labels. A row is an offset in characters, the word there, and its senses."""
    places = [
        (sentence.offset or 0, index, sentence)
        for index, passage in enumerate(passages)
        for sentence in passage.sentences
    ]
    examples: list[Example] = [[] for _ in passages]
    for row in _rows(path):
        offset, index, sentence = places[bisect.bisect(places, row.offset, key=lambda p: p[0]) - 1]
        (text, spans), start = sentence.layout(), row.offset - offset
        end = start + len(row.form)
        words = [n for n, span in enumerate(spans) if span[0] < end and start < span[1]]
        if text[start:end] != row.form or not words:
            raise InputError(str(path), row.line, f"the text has no {row.form!r} at {row.offset}")
        first = inventory.sense(row.keys[0])
        senses = inventory.lookup(first.lemma, first.pos) if first else ()
        ids = [sense.id for sense in senses]
        if unknown := [key for key in row.keys if key not in ids]:
            raise InputError(str(path), row.line, f"{unknown[0]} is no sense of this word")
        target = Target("", senses[0].lemma, senses[0].pos, words[0], words[-1] + 1)
        question = passages[index].question(sentence, target, senses)
        if not 1 < len(ids) == len(row.keys):
            examples[index].append(Label(question, tuple(map(ids.index, row.keys))))
    return examples


def _rows(path: Path) -> Iterator[_Row]:
    for number, line in enumerate("".join(Source(path).text()).splitlines(), 1):
        match line.split("\t"):
            case [offset, form, keys] if offset.isdecimal() and keys.split():
                yield _Row(int(offset), form, keys.split(), number)
            case _ if line.strip():
                raise InputError(str(path), number, "expected an offset, a word and its senses")
