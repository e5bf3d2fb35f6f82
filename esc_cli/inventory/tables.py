"""Dictionaries with a record for each sense: TSV, CSV, JSONL and FEWS's `senses.txt`."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterator, Mapping

from esc_cli.errors import InputError
from esc_cli.inventory.dictionary import Record, is_word_class
from esc_cli.io.json_objects import objects
from esc_cli.io.sheets import Sheet, column_names
from esc_cli.io.source import Source

_REQUIRED = ("lemma", "pos", "id", "gloss")
_FIELDS = (*_REQUIRED, "examples", "synonyms", "synset", "supersense", "count", "ili")
_ALIASES = {
    "word": "lemma",
    "headword": "lemma",
    "partofspeech": "pos",
    "senseid": "id",
    "definition": "gloss",
    "example": "examples",
}
_MISSING = ("", "-", "na", "n/a", "nan", "null")
_SEPARATORS = {"synonyms": re.compile("[|,;]"), "examples": re.compile(r"[|\n]")}

Lists = Mapping[str, list[object]]


def sheet_records(source: Source) -> Iterator[Record]:
    sheet = Sheet(source, _REQUIRED, _ALIASES)
    sheet.refuse_repeated(_FIELDS)
    pos = sheet.columns.index("pos")
    for number, cells in sheet.rows(is_row=lambda cells: is_word_class(cells[pos])):
        texts = dict(zip(sheet.columns, map(str.strip, cells), strict=True))
        yield _record(texts, {}, source.name, number)


def json_records(source: Source) -> Iterator[Record]:
    names = functools.lru_cache(lambda keys: column_names(keys, _ALIASES))
    for number, values in objects(source):
        texts, lists = {}, {}
        for name, value in zip(names(tuple(values)), values.values(), strict=True):
            # pandas writes a missing value as NaN.
            if (
                name not in _FIELDS
                or value is None
                or (isinstance(value, float) and math.isnan(value))
            ):
                continue
            if isinstance(value, list) and name in _SEPARATORS:
                lists[name] = value
            elif isinstance(value, list | dict):
                raise InputError(source.name, number, f"the {name} should be text")
            else:
                texts[name] = str(value).strip()
        yield _record(texts, lists, source.name, number)


def fews_records(source: Source) -> Iterator[Record]:
    """Blocks of `name:<tab>value` lines, each starting with its `sense_id`."""
    blocks: list[tuple[int, dict[str, str]]] = []
    for number, line in source.filled_lines():
        name, colon, value = map(str.strip, line.partition(":"))
        if not colon:
            raise InputError(source.name, number, "expected `name:`, a tab and a value")
        if name == "sense_id":
            lemma, pos, _ = ["", "", *value.rsplit(".", 2)][-3:]
            blocks.append((number, {"id": value, "lemma": lemma, "pos": pos}))
        elif name in ("gloss", "synonyms") and blocks:
            blocks[-1][1][name] = value
    return (_record(texts, {}, source.name, number) for number, texts in blocks)


def _record(texts: Mapping[str, str], lists: Lists, source: str, line: int) -> Record:
    lemma, synonyms = texts.get("lemma", ""), _several("synonyms", texts, lists)
    ili, count = (texts.get(name, "") for name in ("ili", "count"))
    ili = "" if ili == "in" or ili.lower() in _MISSING else ili  # `in` only proposes a concept.
    if ili and not re.fullmatch(r"i\d+", ili):
        raise InputError(source, line, f"the ILI id {ili!r} is not like i85041")
    return Record(
        source,
        line,
        texts.get("id", ""),
        lemma,
        texts.get("pos", ""),
        texts.get("gloss", ""),
        synset=texts.get("synset") or None,
        supersense=texts.get("supersense") or None,
        synonyms=tuple(dict.fromkeys((lemma, *synonyms))) if synonyms else (),
        examples=_several("examples", texts, lists),
        frequency=0 if count.lower() in _MISSING else _count(count, source, line),
        ili=ili or None,
    )


def _several(name: str, texts: Mapping[str, str], lists: Lists) -> tuple[str, ...]:
    if not texts.get(name) and name not in lists:
        return ()
    parts = map(str, lists[name]) if name in lists else _SEPARATORS[name].split(texts[name])
    return tuple(filter(None, map(str.strip, parts)))


def _count(text: str, source: str, line: int) -> int:
    if re.fullmatch(r"\d{1,3}([.,'\s]\d{3})+", text):  # Thousands, since a count is whole.
        text = re.sub(r"\D", "", text)
    if not re.fullmatch(r"\d{1,15}([.,]\d+)?([eE]\+?\d\d?)?", text):
        raise InputError(source, line, f"the count {text!r} is not a number")
    return round(min(float(text.replace(",", ".")), 1e18))  # It has to fit 64 bits.
