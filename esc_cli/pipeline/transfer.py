"""A window's sentences and its answers as bytes, for a worker or for the disk.

Only answers come back, so whatever a reader keeps for a writer stays in the process that read it.
Answers are MessagePack, which runs no code when it is read from a shared folder.
"""

from __future__ import annotations

import dataclasses
import operator
import pickle
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_type_hints

import msgspec

from esc_cli.document import Analysis, Choice, Item, Sentence, Target
from esc_cli.inventory.base import Inventory, Sense

if TYPE_CHECKING:
    from esc_cli.annotator import Annotator

_TARGET = [field.name for field in dataclasses.fields(Target)]
_SENTENCE = [field.name for field in dataclasses.fields(Sentence)]
_PLAIN = [name for name in _TARGET if name not in ("entry", "ranking", "fields")]
_target, _sentence, _plain = (operator.attrgetter(*names) for names in (_TARGET, _SENTENCE, _PLAIN))
_TARGETS, _SOURCE = _SENTENCE.index("targets"), _SENTENCE.index("source")

_NONE, _AS_GIVEN = -1, -2
if TYPE_CHECKING:
    _Values = tuple[Any, ...]
else:
    _Values = tuple[*map(get_type_hints(Target).get, _PLAIN)]
_Answer = tuple[int, _Values, int, list[tuple[int, float]] | None, dict[str, Any] | None]
"""A target's place among the given ones, its plain values, its entry and ranking by number, and
what was added to its `fields`."""
_Name = tuple[str, str, str] | Sense
"""Lemma, part of speech and id; or the whole of a sense that only the input describes."""
_decode = msgspec.msgpack.Decoder(
    tuple[list[_Name], list[tuple[list[_Answer], list[Analysis] | None]]]
).decode


def _sentences(window: Sequence[Item]) -> list[Sentence]:
    return [item for item in window if isinstance(item, Sentence)]


def pack(window: Sequence[Item]) -> bytes:
    """Lists of values pickle several times as fast as the objects."""
    rows = []
    for sentence in _sentences(window):
        row = list(_sentence(sentence))
        row[_TARGETS], row[_SOURCE] = list(map(_target, sentence.targets)), None
        rows.append(row)
    return pickle.dumps(rows, pickle.HIGHEST_PROTOCOL)


def unpack(packed: bytes) -> list[Item]:
    rows = pickle.loads(packed)
    for row in rows:
        row[_TARGETS] = [Target(*values) for values in row[_TARGETS]]
    return [Sentence(*row) for row in rows]


def answer(annotator: Annotator, window: list[Item]) -> bytes:
    """Answer a window in place, and return what `apply` needs to do the same to a copy."""
    sentences = _sentences(window)
    given = {
        id(target): (place, target.entry, target.ranking, dict(target.fields or {}), target)
        for sentence in sentences
        for place, target in enumerate(sentence.targets)
    }
    annotator.answer(window)
    numbers: dict[Sense, int] = {}

    def number(sense: Sense | None) -> int:
        return _NONE if sense is None else numbers.setdefault(sense, len(numbers))

    def encoded(target: Target) -> tuple[Any, ...]:
        place, entry, ranking, fields, _ = given.get(id(target), (_NONE, None, (), {}, None))
        choices = target.ranking
        return (
            place,
            _plain(target),
            _AS_GIVEN if target.entry is entry else number(target.entry),
            None if choices is ranking else [(number(one), float(p)) for one, p in choices],
            _added(fields, target.fields) if target.fields else None,
        )

    rows = [(list(map(encoded, one.targets)), one.analysis) for one in sentences]
    names = [_name(sense, annotator.inventory) for sense in numbers]
    return msgspec.msgpack.encode((names, rows), enc_hook=operator.methodcaller("item"))


def apply(answers: bytes, window: Sequence[Item], inventory: Inventory) -> None:
    names, rows = _decode(answers)
    senses = [one if isinstance(one, Sense) else _find(inventory, *one) for one in names]
    for sentence, (answered, analysis) in zip(_sentences(window), rows, strict=True):
        targets = []
        for place, values, entry, ranking, fields in answered:
            target = Target("", "", "", 0, 0) if place == _NONE else sentence.targets[place]
            for name, value in zip(_PLAIN, values, strict=True):
                setattr(target, name, value)
            if entry != _AS_GIVEN:
                target.entry = None if entry == _NONE else senses[entry]
            if ranking is not None:
                target.ranking = tuple([Choice(senses[one], chance) for one, chance in ranking])
            if fields:
                target.fields = (target.fields or {}) | fields
            targets.append(target)
        sentence.targets, sentence.analysis = targets, analysis


def _added(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in after.items() if key not in before or before[key] is not value
    }


def _name(sense: Sense, inventory: Inventory) -> _Name:
    """The id alone will not do: in a dictionary, synonyms may share one."""
    senses = inventory.lookup(sense.lemma, sense.pos)
    known = sense in senses or any(one.id == sense.id for one in senses)
    return (sense.lemma, sense.pos, sense.id) if known else sense


def _find(inventory: Inventory, lemma: str, pos: str, sense_id: str) -> Sense:
    return next(sense for sense in inventory.lookup(lemma, pos) if sense.id == sense_id)
