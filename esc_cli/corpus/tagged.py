"""Tagged files of any format, read only as deeply as counting and searching need."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

import msgspec

from esc_cli.document import Item, Sentence
from esc_cli.formats import jsonl
from esc_cli.formats.concordance import Row
from esc_cli.formats.reading import Input, Reader
from esc_cli.formats.recognition import recognise
from esc_cli.formats.values import as_string
from esc_cli.io.source import Source

_WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*(?:['’.,&][\w\u0300-\u036f]+)*")
_SPLIT_CLITIC = re.compile(r" (?:n['’]t|['’](?:s|re|ve|ll|d|m))\b")
_SENTENCE_NUMBER = re.compile(r"\.s\d+$")


class Tagged(NamedTuple):
    """A tagged file."""

    path: str
    input: str
    """The file or folder that the user named."""


class Mark(msgspec.Struct, gc=False):
    """A target, by its characters in the text."""

    start: int
    end: int
    lemma: str
    pos: str
    sense: str | None = None
    confidence: float | None = None
    fit: float | None = None
    skipped: str | None = None
    gloss: str | None = None
    synset: str | None = None
    supersense: str | None = None


class _Record(msgspec.Struct, gc=False):
    id: str | int
    text: str
    targets: list[Mark]
    document: str | int | None = None
    file: str | None = None


class _PlainRecord(_Record, forbid_unknown_fields=True):
    """One with no fields of the user's beside its metadata."""

    offset: int | None = None
    paragraph: bool = False
    metadata: dict[str, Any] = {}


_skim, _skim_plain = (msgspec.json.Decoder(kind).decode for kind in (_Record, _PlainRecord))
_skim_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


@dataclass(slots=True)
class Line:
    """A sentence, without the division into words, which costs most of a full reading."""

    text: str
    marks: list[Mark]
    document: str
    file: str
    """The file that the text first came from."""
    tagged: Tagged
    origin: Sentence | tuple[str, int]
    """The full reading; or else a line of JSONL, and its number."""
    metadata: dict[str, Any] | None = None
    """All other fields, if skimming has shown them."""

    @property
    def excerpt(self) -> bool:
        """Whether this is a row of a concordance, whose text overlaps that of other rows."""
        return isinstance(self.origin, Sentence) and isinstance(self.origin.source, Row)

    def words(self) -> int:
        """Punctuation is no word, and *don't* is one, whether or not the format splits it."""
        pieces = self.text.split()
        others = list(itertools.filterfalse(str.isalnum, pieces))  # Only these need the patterns.
        rest = " " + " ".join(others)
        plain = len(pieces) - len(others)
        return plain + len(_WORD.findall(rest)) - len(_SPLIT_CLITIC.findall(rest))

    def around(self, mark: Mark, reach: int) -> tuple[str, str, str]:
        """The text before a target, of it and after it: whole words within `reach` characters."""
        start, end = max(0, mark.start - reach), mark.end + reach
        left, right = self.text[start : mark.start], self.text[mark.end : end]
        if start:
            left = "… " + left.split(" ", 1)[-1]
        if end < len(self.text):
            right = right.rsplit(" ", 1)[0] + " …"
        return left, self.text[mark.start : mark.end], right

    def fields(self) -> dict[str, Any]:
        """All that `value` can give, except `folder` and `input`."""
        known = {"document": self.document, "file": self.file}
        if isinstance(self.origin, Sentence):
            return self.origin.metadata | self.origin.fields | known
        if self.metadata is not None:
            return self.metadata | known
        own = _skim_fields(self.origin[0])
        for name in ("id", "text", "offset", "paragraph", "targets"):
            own.pop(name, None)
        values = {name: msgspec.json.decode(value) for name, value in own.items()}
        nested = values.pop("metadata") if isinstance(values.get("metadata"), dict) else {}
        return {**nested, **values, **known}

    def value(self, field: str) -> str | None:
        """A field of the sentence or its document, as text."""
        if field == "file":
            return self.file
        value = self.fields().get(field)
        if value is None and field == "folder":
            # A job records the files at the top of its input without their folder.
            return PurePath(self.file if "/" in self.file else self.tagged.path).parent.as_posix()
        if value is None and field == "input":
            return self.tagged.input
        return as_string(value) or None

    def sentence(self, hits: Sequence[Mark]) -> Sentence:
        """The full reading, with only the targets of `hits`."""
        if isinstance(self.origin, Sentence):
            sentence, marks = self.origin, self.marks
        else:
            line, number = self.origin
            starts = {hit.start for hit in hits}
            (sentence,) = jsonl.parse(line, "", self.tagged.path, number, starts)
            sentence.document = self.document
            sentence.metadata.setdefault("file", self.file)
            marks = sorted((m for m in self.marks if m.start in starts), key=lambda m: m.start)
        targets = dict(zip(map(id, marks), sentence.targets, strict=True))
        chosen = [targets[id(hit)] for hit in hits]
        return dataclasses.replace(sentence, targets=chosen, source=None)


def read_lines(files: Iterable[Tagged], encoding: str = "utf-8") -> Iterator[tuple[Line, bool]]:
    """Each sentence, and whether it starts a document."""
    reader = Reader(encoding=encoding, trees=False)
    for tagged in files:
        source, before = Source(tagged.path, encoding), None
        if recognise(source) == "jsonl":
            lines = _skimmed(source, tagged)
        else:
            lines = _read(reader.items(Input(tagged.path), source), tagged)
        for line in lines:
            place = line.file, line.document
            starts = isinstance(line.origin, Sentence) and line.origin.starts_document
            yield line, starts or place != before
            before = place


def _skimmed(source: Source, tagged: Tagged) -> Iterator[Line]:
    """Lines as esc writes them take the short way. The format's reader judges all others."""
    plain = True
    for count, (number, line) in enumerate(source.filled_lines()):
        record = _or_none(_skim_plain, line) if plain else None
        if record is None:
            plain, record = False, _or_none(_skim, line)
        if record is None or '"esc_' in line:
            yield from _read(jsonl.parse(line, f"s{count:03d}", source.name, number), tagged)
            continue
        document = str(record.document or _SENTENCE_NUMBER.sub("", str(record.id)))
        file = record.file or tagged.path
        metadata = record.metadata if isinstance(record, _PlainRecord) else None
        yield Line(record.text, record.targets, document, file, tagged, (line, number), metadata)


def _or_none(skim: Callable[[str], _Record], line: str) -> _Record | None:
    try:
        return skim(line)
    except (ValueError, RecursionError):
        return None


def _read(items: Iterable[Item], tagged: Tagged) -> Iterator[Line]:
    for sentence in items:
        if isinstance(sentence, Sentence):
            text, spans = sentence.layout()
            marks = []
            for target in sentence.targets:
                start, end = spans[target.first][0], spans[target.stop - 1][1]
                result = target.sense, target.confidence, target.fit, target.skipped
                mark = Mark(start, end, target.lemma, target.pos, *result)
                if entry := target.entry:
                    mark.gloss, mark.synset = entry.gloss, entry.synset
                    mark.supersense = entry.supersense
                marks.append(mark)
            file = str(sentence.metadata.get("file") or tagged.path)
            yield Line(text, marks, sentence.document, file, tagged, sentence)
