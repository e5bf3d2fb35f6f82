"""JSON Lines: one object a sentence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

from esc_cli import limits
from esc_cli.document import Item, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options, Writer, starts_with
from esc_cli.formats.fields import rounded
from esc_cli.io.source import Source
from esc_cli.text.tokens import words_around

_RESULTS = ("sense", "synset", "supersense", "gloss", "confidence", "ranking", "skipped")


class _Span(msgspec.Struct):
    start: int
    end: int
    id: str | int | None = None
    word: str | None = None
    lemma: str | None = None
    pos: str | None = None
    sense: str | None = None
    confidence: float | None = None


class _Record(msgspec.Struct):
    text: str
    id: str | int | None = None
    offset: int | None = None
    targets: list[_Span] | None = None


def read(source: Source, options: Options) -> Iterator[Item]:
    count = 0
    for number, line in source.lines():
        if line is None:
            yield Pause()
        elif line.strip():
            yield from parse(line, f"{options.document}.s{count:03d}", source.name, number)
            count += 1


def parse(line: str, default_id: str, source: str, number: int | None) -> list[Sentence]:
    """The sentences of one line. A record with `targets` is one sentence."""
    try:
        values = msgspec.json.decode(line)
        record = msgspec.convert(values, _Record, strict=False)
        sentence = _sentence(record, default_id)
    except (ValueError, RecursionError) as error:
        raise InputError(source, number, str(error)) from None
    limits.check_words(sentence.words, source, number)
    sentence.document, sentence.source = str(values.get("document") or sentence.id), values
    sentence.metadata = {key: values[key] for key in values if key not in _Record.__struct_fields__}
    sentence.needs = "targets" if record.targets is None else "lemmas"
    for target in sentence.targets:
        target.line = number
    return [sentence]


def _sentence(record: _Record, default_id: str) -> Sentence:
    text, name = record.text, default_id if record.id is None else str(record.id)
    marked = sorted(record.targets or [], key=lambda span: span.start)
    for span in marked:
        if span.word is not None and text[span.start : span.end] != span.word:
            found = text[span.start : span.end]
            raise ValueError(
                f"characters {span.start} to {span.end} are {found!r}, not {span.word!r}"
            )
    spans, places = words_around(text, [(span.start, span.end) for span in marked])
    targets = []
    for span, (first, stop) in zip(marked, places, strict=True):
        cuts = (
            text[edge - 1 : edge + 1] for edge in (span.start, span.end) if 0 < edge < len(text)
        )
        if not (span.word or span.lemma) and any(map(str.isalpha, cuts)):
            part = text[span.start : span.end]
            raise ValueError(f"{part!r} is part of a word; `end` is exclusive, or give its `lemma`")
        identifier = f"{name}.t{first:03d}" if span.id is None else str(span.id)
        target = Target(identifier, span.lemma or "", span.pos or "", first, stop)
        target.sense, target.confidence = span.sense or None, span.confidence
        targets.append(target)
    words = [text[start:end] for start, end in spans]
    return Sentence(name, words, targets, text=text, spans=spans, offset=record.offset)


class JsonlWriter(Writer):
    """Fields of JSONL input that esc does not know are kept."""

    def sentence(self, sentence: Sentence) -> str:
        text, spans = sentence.layout()
        given = sentence.source if isinstance(sentence.source, dict) else {}
        marked = sorted(given.get("targets") or [], key=lambda span: float(span["start"]))
        targets = []
        for index, target in enumerate(sentence.targets):
            start, end = spans[target.first][0], spans[target.stop - 1][1]
            values = {"id": target.id, "start": start, "end": end, "word": text[start:end]}
            values |= {"lemma": target.lemma, "pos": target.pos} | self._result(target)
            for key, value in marked[index].items() if marked else ():
                if value not in (None, "") and (target.kept or key not in _RESULTS):
                    values[key] = value
            targets.append(values)
        record = {"id": sentence.id, "text": text, "offset": sentence.offset} | given
        return msgspec.json.encode(record | {"targets": targets}).decode().translate(_BREAKS) + "\n"

    def _result(self, target: Target) -> dict[str, Any]:
        entry = target.entry
        result: dict[str, Any] = {"skipped": target.skipped}
        if target.sense:
            result = {
                "sense": target.sense,
                "synset": entry and entry.synset,
                "supersense": entry and entry.supersense,
                "gloss": entry and entry.gloss,
                "confidence": rounded(target.confidence),
            }
        if self.top_k > 1 and target.ranking:
            result["ranking"] = [
                {"sense": sense.id, "gloss": sense.gloss, "confidence": rounded(chance)}
                for sense, chance in target.ranking
            ]
        return result


# Legal in JSON, but many programs take them for line ends.
_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


FORMAT = Format("jsonl", (".jsonl", ".ndjson"), starts_with(r'\{\s*"'), read, JsonlWriter)
