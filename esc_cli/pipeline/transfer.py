"""A window's sentences and its answers as bytes, for a worker or for the disk.

Only answers come back, so whatever a reader keeps for a writer stays in the process that read it.
Answers are MessagePack, which runs no code when it is read from a shared folder.

Targets travel as a column for each field, and a column in which nothing has changed stays behind.
"""

from __future__ import annotations

import dataclasses
import itertools
import pickle
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from operator import attrgetter, methodcaller
from typing import TYPE_CHECKING, Any, TypedDict, get_type_hints

import msgspec

from esc_cli.document import Analysis, Choice, Item, Sentence, Target
from esc_cli.inventory.base import Sense
from esc_cli.text.tokens import HYPHENS

if TYPE_CHECKING:
    from esc_cli.annotator import Annotator

_Columns = dict[str, list[Any]]

_BLANK = dataclasses.asdict(Target("", "", "", 0, 0))
_OF_SENTENCE = [field.name for field in dataclasses.fields(Sentence)]
_LEFT_OUT = ("words", "targets", "metadata", "fields", "source")
_NEW = -1

if TYPE_CHECKING:
    _Changes = _Columns
else:
    # Senses go by number, and of the user's `fields` only what was added.
    _CODED = {"entry": int, "ranking": list[tuple[int, float]]}
    _TYPES = {name: list[kind] for name, kind in (get_type_hints(Target) | _CODED).items()}
    _Changes = TypedDict("_Changes", _TYPES, total=False)


class _Answers(msgspec.Struct, array_like=True):
    places: list[list[int]]
    """For each sentence: where its targets are among all given ones, or `_NEW`."""
    changes: _Changes
    senses: list[Sense | None]
    analysed: list[list[int]]
    """For each sentence: its words' numbers among `analyses`."""
    analyses: list[Analysis]


_encode = msgspec.msgpack.Encoder(enc_hook=methodcaller("item")).encode
_decode = msgspec.msgpack.Decoder(_Answers).decode


def pack(window: Sequence[Item]) -> bytes:
    sentences, targets = _contents(window)
    rows = {name: _column(name, sentences) for name in _OF_SENTENCE if name not in _LEFT_OUT}
    # The text is needed only for marked targets, and to tell a hyphen from a dash.
    needed = [
        bool(sentence.targets) or not HYPHENS.isdisjoint(sentence.words) for sentence in sentences
    ]
    for name in ("text", "spans"):
        rows[name] = [
            value if keep else None for value, keep in zip(rows[name], needed, strict=True)
        ]
    blank = {name: [value] * len(targets) for name, value in _BLANK.items()}
    words = _encode(_column("words", sentences))  # Pickle would number each string.
    sizes = [len(sentence.targets) for sentence in sentences]
    return pickle.dumps((rows, words, sizes, _changes(targets, blank)), pickle.HIGHEST_PROTOCOL)


def unpack(packed: bytes) -> list[Item]:
    rows, words, sizes, columns = pickle.loads(packed)
    values = (columns.get(name) or [blank] * sum(sizes) for name, blank in _BLANK.items())
    targets = map(Target, *values)
    sentences = [
        Sentence("", own, list(itertools.islice(targets, size)))
        for own, size in zip(msgspec.msgpack.decode(words), sizes, strict=True)
    ]
    _assign(sentences, rows)
    return [*sentences]


def answer(annotator: Annotator, window: list[Item]) -> bytes:
    """Answer a window in place, and return what `apply` needs to do the same to a copy."""
    sentences, given = _contents(window)
    before = {name: _column(name, given) for name in _BLANK}
    annotator.answer(window)
    targets, number = _contents(window)[1], dict(zip(map(id, given), itertools.count()))
    places = [[number.get(id(target), _NEW) for target in one.targets] for one in sentences]
    if not given:
        before = {name: [value] * len(targets) for name, value in _BLANK.items()}
    elif (flat := list(itertools.chain.from_iterable(places))) != list(range(len(given))):
        for name, column in before.items():
            before[name] = list(map([*column, _BLANK[name]].__getitem__, flat))
    changes = _changes(targets, before)
    senses: defaultdict[Sense | None, int] = defaultdict(itertools.count().__next__)
    analyses: defaultdict[Analysis, int] = defaultdict(itertools.count().__next__)
    if "entry" in changes:
        changes["entry"] = list(map(senses.__getitem__, changes["entry"]))
    if "ranking" in changes:
        changes["ranking"] = [[(senses[s], p) for s, p in one] for one in changes["ranking"]]
    if "fields" in changes:
        changes["fields"] = list(map(_added, before["fields"], changes["fields"]))
    analysed = [list(map(analyses.__getitem__, one.analysis or ())) for one in sentences]
    return _encode(_Answers(places, changes, list(senses), analysed, list(analyses)))


def apply(answers: bytes, window: Sequence[Item]) -> None:
    decoded, (sentences, given) = _decode(answers), _contents(window)
    for sentence, places, numbers in zip(sentences, decoded.places, decoded.analysed, strict=True):
        sentence.targets = [Target("", "", "", 0, 0) if n == _NEW else given[n] for n in places]
        sentence.analysis = list(map(decoded.analyses.__getitem__, numbers)) or None
    targets, changes = _contents(window)[1], decoded.changes
    senses: list[Any] = decoded.senses
    if "entry" in changes:
        changes["entry"] = list(map(senses.__getitem__, changes["entry"]))
    if "ranking" in changes:
        rankings = changes["ranking"]
        changes["ranking"] = [tuple([Choice(senses[n], p) for n, p in one]) for one in rankings]
    if "fields" in changes:
        pairs = zip(_column("fields", targets), changes["fields"], strict=True)
        changes["fields"] = [(own or {}) | added if added else own for own, added in pairs]
    _assign(targets, changes)


def _contents(window: Sequence[Item]) -> tuple[list[Sentence], list[Target]]:
    sentences = [item for item in window if isinstance(item, Sentence)]
    return sentences, list(itertools.chain.from_iterable(_column("targets", sentences)))


def _column(name: str, objects: Iterable[object]) -> list[Any]:
    return list(map(attrgetter(name), objects))


def _changes(targets: list[Target], before: _Columns) -> _Columns:
    columns = ((name, _column(name, targets)) for name in before)
    return {name: column for name, column in columns if column != before[name]}


def _assign(objects: Sequence[object], columns: _Columns) -> None:
    for name, column in columns.items():
        deque(map(setattr, objects, itertools.repeat(name), column), maxlen=0)


def _added(before: dict[str, Any] | None, after: dict[str, Any] | None) -> dict[str, Any] | None:
    """`look_up_given` adds to a copy, and changes no value."""
    return after and {key: after[key] for key in after if key not in (before or ())}
