"""A window's sentences and its answers as bytes, for a worker or for the disk.

Only answers come back, so whatever a reader keeps for a writer stays in the process that read it.
Answers are MessagePack, which runs no code when it is read from a shared folder.
"""

from __future__ import annotations

import dataclasses
import itertools
import operator
import pickle
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_type_hints

import msgspec

from esc_cli.document import Analysis, Choice, Item, Sentence, Target
from esc_cli.inventory.base import Sense

if TYPE_CHECKING:
    from esc_cli.annotator import Annotator

_TARGET = {field.name: place for place, field in enumerate(dataclasses.fields(Target))}
_SENTENCE = {field.name: place for place, field in enumerate(dataclasses.fields(Sentence))}
_target, _sentence = operator.attrgetter(*_TARGET), operator.attrgetter(*_SENTENCE)

_CODED = {
    "entry": int | None,
    "ranking": list[tuple[int, float]] | None,
    "fields": dict[str, Any] | None,
}
"""Senses go by number, and of `fields` only what was added. None leaves a value as it was given."""
_ENTRY, _RANKING, _FIELDS = map(_TARGET.__getitem__, _CODED)
_NOT_GIVEN = Target("", "", "", 0, 0)
_NEW = -1
if TYPE_CHECKING:
    _Values = tuple[Any, ...]
else:
    _Values = tuple[*(get_type_hints(Target) | _CODED).values()]
_Row = tuple[list[int], list[_Values], list[int]]
"""For a sentence: each target's place among the given ones, its values, and each word's analysis
by number."""
_decode = msgspec.msgpack.Decoder(tuple[list[Sense | None], list[Analysis], list[_Row]]).decode
_encode = msgspec.msgpack.Encoder(enc_hook=operator.methodcaller("item")).encode


def _sentences(window: Sequence[Item]) -> list[Sentence]:
    return [item for item in window if isinstance(item, Sentence)]


def pack(window: Sequence[Item]) -> bytes:
    """Lists of values pickle several times as fast as the objects."""
    rows = []
    for sentence in _sentences(window):
        row = list(_sentence(sentence))
        row[_SENTENCE["targets"]] = list(map(_target, sentence.targets))
        row[_SENTENCE["source"]] = None
        if not sentence.targets:  # Only a marked target is ever looked up in the text.
            row[_SENTENCE["text"]] = row[_SENTENCE["spans"]] = None
        rows.append(row)
    return pickle.dumps(rows, pickle.HIGHEST_PROTOCOL)


def unpack(packed: bytes) -> list[Item]:
    rows, targets = pickle.loads(packed), _SENTENCE["targets"]
    for row in rows:
        row[targets] = list(itertools.starmap(Target, row[targets]))
    return list(itertools.starmap(Sentence, rows))


def answer(annotator: Annotator, window: list[Item]) -> bytes:
    """Answer a window in place, and return what `apply` needs to do the same to a copy."""
    sentences = _sentences(window)
    given = [list(sentence.targets) for sentence in sentences]
    before = {
        id(target): dataclasses.replace(target, fields=dict(target.fields or {}))
        for target in itertools.chain.from_iterable(given)
        if target.entry or target.ranking or target.fields
    }
    annotator.answer(window)
    senses: defaultdict[Sense | None, int] = defaultdict(itertools.count().__next__)
    analyses: defaultdict[Analysis, int] = defaultdict(itertools.count().__next__)

    def coded(target: Target) -> list[Any]:
        values, old = list(_target(target)), before.get(id(target), _NOT_GIVEN)
        values[_ENTRY] = None if target.entry is old.entry else senses[target.entry]
        values[_RANKING] = (
            None if target.ranking is old.ranking else [(senses[s], p) for s, p in target.ranking]
        )
        values[_FIELDS] = target.fields and _added(old.fields or {}, target.fields)
        return values

    rows = []
    for sentence, own in zip(sentences, given, strict=True):
        places = dict(zip(map(id, own), itertools.count()))
        rows.append(
            (
                [places.get(id(target), _NEW) for target in sentence.targets],
                list(map(coded, sentence.targets)),
                list(map(analyses.__getitem__, sentence.analysis or ())),
            )
        )
    return _encode((list(senses), list(analyses), rows))


def apply(answers: bytes, window: Sequence[Item]) -> None:
    senses, analyses, rows = _decode(answers)
    for sentence, (places, answered, analysis) in zip(_sentences(window), rows, strict=True):
        targets = list(itertools.starmap(Target, answered))
        for target, place, values in zip(targets, places, answered, strict=True):
            old = _NOT_GIVEN if place == _NEW else sentence.targets[place]
            entry, ranking, added = values[_ENTRY], values[_RANKING], values[_FIELDS]
            target.entry = old.entry if entry is None else senses[entry]
            target.ranking = (
                old.ranking
                if ranking is None
                else tuple([Choice(senses[n], p) for n, p in ranking])
            )
            target.fields = (old.fields or {}) | added if added else old.fields
        sentence.targets = targets
        sentence.analysis = list(map(analyses.__getitem__, analysis)) or None


def _added(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in after.items() if key not in before or before[key] is not value
    }
