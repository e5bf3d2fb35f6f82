"""Tables: texts in a column on the way in, and a row for each target on the way out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from esc_cli.document import Sentence
from esc_cli.errors import InputError
from esc_cli.formats import text as raw_text
from esc_cli.formats.base import Options
from esc_cli.formats.fields import rounded, spelled_ranking
from esc_cli.formats.values import as_string
from esc_cli.io.sheets import column_names

CONTEXT_WORDS = 12
OTHERS = "others"
"""The column of a stream for fields that were unknown when its header was written."""

_BEFORE_RANKING = "id left word right lemma pos sense confidence synset supersense gloss skipped"
_AFTER_RANKING = "nltk ili fit document file"
_TAKEN = frozenset(f"{_BEFORE_RANKING} ranking {_AFTER_RANKING} {OTHERS}".split())


class _Cell(NamedTuple):
    """Where a sentence was read from."""

    column: str


def own_columns(top_k: int) -> list[str]:
    return [*_BEFORE_RANKING.split(), *["ranking"] * (top_k > 1), *_AFTER_RANKING.split()]


def records(sentences: Iterable[Sentence], ranking: bool = False) -> Iterator[dict[str, Any]]:
    """A flat dictionary for each target, with the columns of a table: what pandas takes."""
    return (record for one in sentences for record in records_of(one, ranking, lambda whole: whole))


def records_of(
    sentence: Sentence, ranking: bool, abridged: Callable[[dict[str, Any]], dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """`abridged` may leave out some of the document's metadata."""
    metadata, shared = None, {}
    for target in sentence.targets:
        if (now := abridged(sentence.metadata)) is not metadata:
            metadata, shared = now, shared_fields(sentence, now)
        left, word, right = sentence.in_context(target, CONTEXT_WORDS)
        entry = target.entry
        record: dict[str, Any] = {"id": target.id, "left": left, "word": word, "right": right}
        record |= {"lemma": target.lemma, "pos": target.pos, "sense": target.sense}
        record["confidence"] = rounded(target.confidence)
        for name in ("synset", "supersense", "gloss"):
            record[name] = getattr(entry, name, None)
        record["skipped"] = target.skipped
        if ranking:
            record["ranking"] = spelled_ranking(target)
        record["nltk"], record["ili"] = entry and entry.nltk, entry and entry.ili
        record["fit"], record["document"] = rounded(target.fit), sentence.document
        record["file"] = sentence.metadata.get("file")
        yield _add(record | shared, target.fields or {})


def shared_fields(sentence: Sentence, metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The user's columns that all targets of a sentence have. That of the text has the sentence."""
    fields = _add({}, {key: value for key, value in metadata.items() if key != "file"})
    if isinstance(sentence.source, _Cell):
        _add(fields, {sentence.source.column: sentence.text})
    return _add(fields, sentence.fields)


def _add(record: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """A name that a reader of tables would take for another gets `input_` before it."""
    for name, value in fields.items():
        name = str(name)
        while name in record or re.sub(r"[\W_]", "", name.lower()) in _TAKEN:
            name = f"input_{name}"
        record[name] = value
    return record


def no_text_column(source: str, wanted: str | None, headings: Sequence[str]) -> InputError:
    known = ", ".join(heading[:30] for heading in headings[:20])
    cure = "name the column of texts with --text-column"
    cure += "" if wanted else ", or give --input-format text if this is no table"
    return InputError(
        source, 1, f"no column of this table is headed {wanted or 'text'} ({known}); {cure}"
    )


def read_texts(
    rows: Iterable[tuple[int, Sequence[Any]]],
    headings: Sequence[str],
    source: str,
    options: Options,
) -> Iterator[Sentence]:
    """Each row is a document. It is named by its `id`, and its other cells are its metadata."""
    wanted, plain = options.text_column or "text", column_names(headings, {})
    if wanted in headings:
        text = headings.index(wanted)
    elif (loosely := column_names([wanted], {})[0]) in plain:
        text = plain.index(loosely)
    else:
        raise no_text_column(source, options.text_column, headings)
    names: dict[str, int] = {}
    for index, heading in enumerate(headings):
        name = heading.strip() or f"column{index + 1}"
        if index != text:
            names[name if name not in names else f"{name}.{index + 1}"] = index
    key = plain.index("id") if "id" in plain and plain[text] != "id" else None
    for count, (line, cells) in enumerate(rows):
        name = as_string(cells[key]).strip() if key is not None else ""
        name = name or f"{options.document}.r{count:03d}"
        metadata = {name: cells[index] for name, index in names.items()}
        size = sum(len(cell) for cell in cells if isinstance(cell, str | bytes))
        for sentence in raw_text.of_record(as_string(cells[text]), name, source, line):
            sentence.metadata, sentence.source = metadata, _Cell(headings[text].strip())
            sentence.size, size = size, 0
            yield sentence
