"""JSON Lines: one object a sentence."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from esc_cli import limits
from esc_cli.document import Choice, Item, Pause, Sentence, Target, is_reason
from esc_cli.errors import InputError
from esc_cli.formats import text as raw_text
from esc_cli.formats.base import Format, Options, Writer, starts_with
from esc_cli.formats.fields import rounded
from esc_cli.formats.results import ASIDE, recorded, shows_ranking
from esc_cli.formats.values import LongOnce, as_string, from_json, renamed, to_json
from esc_cli.inventory.base import Sense, normal_lemma
from esc_cli.io.source import Source
from esc_cli.text.tokens import words_around

_OF_SENTENCE = frozenset("id text offset document file metadata paragraph targets".split())
_OF_TARGET = frozenset("id start end word lemma pos sense".split())
_DESCRIPTION = ("synset", "supersense", "gloss", "confidence")
"""esc writes all of these with every sense, and knows them for its own by that."""
_RESULTS = (*_DESCRIPTION, "nltk", "ili", "fit", "ranking", "skipped")
_PLAIN_KEYS = {name: name for name in _RESULTS}
_ASIDE_KEYS = frozenset(ASIDE + name for name in _RESULTS)
_NUMBERED = re.compile(r"(.+)\.s\d+")

_Object = dict[str, Any]


class _Span(msgspec.Struct):
    start: int
    end: int
    id: str | int | None = None
    word: str | None = None
    lemma: str | None = None
    pos: str | None = None
    sense: str | None = None


class _Record(NamedTuple):
    values: _Object
    targets: list[_Object]
    """In the order of the sentence's."""


def read(source: Source, options: Options) -> Iterator[Item]:
    count, first = 0, Sentence("", [], [])
    for number, line in source.lines():
        if line is None:
            yield Pause()
        elif line.strip():
            default_id = f"{options.document}.s{count:03d}"
            for sentence in _sentences(line, default_id, source.name, number, options.text_column):
                file = sentence.metadata.get("file", first.metadata.get("file"))
                if (sentence.document, file) != (first.document, first.metadata.get("file")):
                    sentence.starts_document = True
                if sentence.starts_document:
                    first = sentence
                elif sentence.metadata is not first.metadata:
                    _join_document(sentence, first.metadata)
                yield sentence
            count += 1


def _join_document(sentence: Sentence, metadata: _Object) -> None:
    """What a record's metadata says otherwise than its document's first is the sentence's own."""
    own = {key: one for key, one in sentence.metadata.items() if metadata.get(key, ()) != one}
    sentence.metadata, sentence.fields = metadata, sentence.fields | renamed(own, sentence.fields)


def parse(
    line: str,
    default_id: str,
    source: str,
    number: int | None,
    starts: Container[int] | None = None,
) -> list[Sentence]:
    """The sentences of one line. A record with `targets` is one sentence.

    With `starts`, it has only the targets that start at those characters.
    """
    return list(_sentences(line, default_id, source, number, None, starts))


def _sentences(
    line: str,
    default_id: str,
    source: str,
    number: int | None,
    column: str | None,
    starts: Container[int] | None = None,
) -> Iterator[Sentence]:
    try:
        values = _with_text(from_json(line), column or "text")
        name = default_id if values.get("id") is None else as_string(values["id"])
        if values.get("targets") is None:
            sentences = raw_text.of_record(as_string(values["text"]), name, source, number)
            record = _Record(values, [])
        else:
            sentence, record = _marked(values, name, number, starts)
            limits.check_words(sentence.words, source, number)
            sentences = iter([sentence])
    except (ValueError, RecursionError) as error:
        raise InputError(source, number, str(error)) from None
    document, metadata, fields = _about(values, name)
    offset = values.get("offset") if type(values.get("offset")) is int else None
    for index, sentence in enumerate(sentences):
        sentence.document, sentence.source = document or name, record
        sentence.metadata, sentence.fields = metadata, fields
        sentence.starts_document = not (document or index)
        if offset is not None:
            sentence.offset = offset + (sentence.offset or 0)
        if not index:
            sentence.size, sentence.starts_paragraph = len(line), values.get("paragraph") is True
        yield sentence


def _with_text(values: object, column: str) -> _Object:
    if not isinstance(values, dict):
        raise ValueError("expected a JSON object on each line")
    if column not in values:
        names = ", ".join(list(values)[:20])
        raise ValueError(f"no field is called {column}; name one with --text-column: {names}")
    if isinstance(values[column], dict | list):
        raise ValueError(f"the field {column} must be a string")
    if column == "text":
        return values
    others = {name: value for name, value in values.items() if name != column}
    return {"text": values[column]} | renamed(others, ["text"])


def _about(values: _Object, name: str) -> tuple[str, _Object, _Object]:
    """The document that a record names, its metadata, and the fields of the record alone."""
    document = as_string(values.get("document"))
    if not document and "offset" in values and (numbered := _NUMBERED.fullmatch(name)):
        document = numbered[1]
    fields = {key: value for key, value in values.items() if key not in _OF_SENTENCE}
    for key, is_ours in (
        ("metadata", isinstance(values.get("metadata"), dict)),
        ("paragraph", values.get("paragraph") is True),
        ("offset", type(values.get("offset")) in (int, type(None))),
    ):
        if key in values and not is_ours:
            fields[key] = values[key]
    metadata = {"file": values["file"]} if "file" in values else {}
    if isinstance(values.get("metadata"), dict):
        metadata |= renamed(values["metadata"], metadata)
    if document:
        return document, metadata, fields
    return "", fields | renamed(metadata, fields), {}


def _marked(
    values: _Object, name: str, line: int | None, starts: Container[int] | None
) -> tuple[Sentence, _Record]:
    text = as_string(values["text"])
    typed = msgspec.convert(values["targets"], list[_Span], strict=False)
    marked = sorted(zip(typed, values["targets"], strict=True), key=lambda pair: pair[0].start)
    spans, places = words_around(text, [(span.start, span.end) for span, _ in marked])
    words = [text[start:end] for start, end in spans]
    sentence = Sentence(name, words, [], text=text, spans=spans, needs="lemmas")
    records = []
    for (span, given), (first, stop) in zip(marked, places, strict=True):
        if starts is not None and span.start not in starts:
            continue
        records.append(given)
        _check_span(text, span)
        identifier = sentence.target_id(first) if span.id is None else str(span.id)
        target = Target(identifier, span.lemma or "", span.pos or "", first, stop, line=line)
        target.numbered, target.sense, target.kept = (
            span.id is None,
            span.sense or None,
            bool(span.sense),
        )
        _take_results(target, {key: given[key] for key in given if key not in _OF_TARGET})
        sentence.targets.append(target)
    return sentence, _Record(values, records)


def _check_span(text: str, span: _Span) -> None:
    """A span may cut a word only where its `word` or `lemma` shows that this is meant."""
    part = text[span.start : span.end]
    if span.word is not None:
        if part != span.word:
            raise ValueError(
                f"characters {span.start} to {span.end} are {part!r}, not {span.word!r}"
            )
    elif not part:
        raise ValueError(f"characters {span.start} to {span.end} are no word")
    elif any(
        text[edge - 1 : edge + 1].isalpha()
        for edge in (span.start, span.end)
        if 0 < edge < len(text)
    ) and not (
        span.lemma
        and re.fullmatch(rf"{re.escape(normal_lemma(span.lemma))}\w*", normal_lemma(part))
    ):
        cure = (
            "offsets count Unicode characters, and `end` is exclusive; if it is meant, give `word`"
        )
        raise ValueError(f"{part!r} is part of a word; {cure}")


def _take_results(target: Target, fields: _Object) -> None:
    """Move esc's values to the target, and leave the user's as its `fields`."""
    keys = _PLAIN_KEYS
    if not _ASIDE_KEYS.isdisjoint(fields):
        keys = {name: ASIDE + name if ASIDE + name in fields else name for name in _RESULTS}

    def take(name: str, kind: Any) -> Any:
        if keys[name] not in fields:
            return None
        value = fields[keys[name]]
        value = float(value) if isinstance(value, float) else value
        if value is not None and type(value) is not kind:
            try:
                value = msgspec.convert(value, kind)
            except msgspec.ValidationError:
                return None
        del fields[keys[name]]
        return value

    described = all(keys[name] in fields for name in _DESCRIPTION)
    skipped = is_reason(fields.get(keys["skipped"]))
    if skipped:
        reason = take("skipped", str)
        target.skipped = None if target.sense else reason
    if described and not skipped:
        names = {name: take(name, str) for name in ("synset", "supersense", "nltk", "ili")}
        target.entry = Sense(target.sense or "", "", "", take("gloss", str) or "", **names)
        target.confidence = take("confidence", float)
    if described or skipped:
        target.fit = take("fit", float)
        ranked = take("ranking", list[_Ranked]) or ()
        target.ranking = tuple(
            Choice(recorded(one.sense, one.gloss), one.confidence) for one in ranked
        )
    for name in _ASIDE_KEYS.intersection(fields):
        del fields[name]
    target.fields = fields or None


class _Ranked(msgspec.Struct, forbid_unknown_fields=True):
    sense: str
    gloss: str
    confidence: float


@dataclass
class JsonlWriter(Writer):
    _long_once: LongOnce = field(default_factory=LongOnce)

    def sentence(self, sentence: Sentence) -> str:
        text, spans = sentence.layout()
        record: _Object = {"id": sentence.id, "text": text, "offset": sentence.offset}
        record["document"] = sentence.document
        if "file" in sentence.metadata:
            record["file"] = sentence.metadata["file"]
        if sentence.starts_paragraph:
            record["paragraph"] = True
        marked: list[_Object] = []
        if isinstance(sentence.source, _Record):
            given, marked = sentence.source
            if text != as_string(given["text"]):
                given = self._long_once(given)
            record |= _unchanged(given, record)
        else:
            metadata = {k: v for k, v in self._long_once(sentence.metadata).items() if k != "file"}
            record |= {"metadata": metadata} if metadata else {}
            record |= renamed(sentence.fields, _OF_SENTENCE)
        record["targets"] = targets = []
        for index, target in enumerate(sentence.targets):
            start, end = spans[target.first][0], spans[target.stop - 1][1]
            values: _Object = {"id": target.id, "start": start, "end": end, "word": text[start:end]}
            if marked:
                theirs = marked[index]
                start, end = int(float(theirs["start"])), int(float(theirs["end"]))
                values |= {"start": start, "end": end, "word": text[start:end]}
                if str(theirs.get("id")) == target.id:
                    values["id"] = theirs["id"]
            values["lemma"], values["pos"] = target.lemma, target.pos
            targets.append(values | self._results(target))
        return to_json(record) + "\n"

    def _results(self, target: Target) -> _Object:
        entry = target.entry
        results: _Object = {"skipped": target.skipped}
        if target.sense:
            results = {
                "sense": target.sense,
                "synset": entry and entry.synset,
                "supersense": entry and entry.supersense,
                "gloss": entry and entry.gloss,
                "confidence": rounded(target.confidence),
            }
            if entry and (entry.nltk or entry.ili):
                results["nltk"], results["ili"] = entry.nltk, entry.ili
        if target.fit is not None:
            results["fit"] = rounded(target.fit)
        if shows_ranking(target, self.top_k):
            results["ranking"] = [
                {"sense": sense.id, "gloss": sense.gloss, "confidence": rounded(chance)}
                for sense, chance in target.ranking
            ]
        if target.fields:
            theirs = renamed(target.fields, _OF_TARGET)
            results |= {
                ASIDE + name: results.pop(name, None) for name in _RESULTS if name in theirs
            }
            results |= theirs
        return results


def _unchanged(given: _Object, ours: _Object) -> _Object:
    """A record's own fields, but for those that say which of its sentences a line has."""
    kept = dict(given)
    if given.get("id") is None or as_string(given["id"]) != ours["id"]:
        kept.pop("id", None)
    if "text" not in given or as_string(given["text"]) != ours["text"]:
        kept.pop("text", None)
        if type(given.get("offset")) in (int, type(None)):
            kept.pop("offset", None)
        if given.get("paragraph") is True and "paragraph" not in ours:
            del kept["paragraph"]
    kept.pop("targets", None)
    return kept


FORMAT = Format("jsonl", (".jsonl", ".ndjson"), starts_with(r'\{[ \t]*"'), read, JsonlWriter)
