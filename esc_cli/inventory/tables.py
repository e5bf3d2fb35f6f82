"""Dictionaries with a record for each sense: TSV, CSV, JSONL and FEWS's `senses.txt`."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator, Mapping

from esc_cli.errors import InputError
from esc_cli.inventory.dictionary import Entry
from esc_cli.io.json_objects import objects
from esc_cli.io.source import Source

_REQUIRED = ("lemma", "pos", "id", "gloss")
_OPTIONAL = ("examples", "synonyms", "synset", "supersense", "count")
_ALIASES = {
    "word": "lemma",
    "headword": "lemma",
    "partofspeech": "pos",
    "senseid": "id",
    "definition": "gloss",
    "example": "examples",
}
_TITLE_ROWS = 20


def _columns(names: list[str]) -> list[str]:
    """Ours for each of the user's names. An alias counts only if our own name is absent."""
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    return [name if _ALIASES.get(name, name) in plain else _ALIASES[name] for name in plain]


def sheet_entries(source: Source) -> Iterator[Entry]:
    """The header decides the delimiter; titles above it and empty rows are passed over."""
    lines = (f"{line}\n" for _, line in source.lines() if line is not None)
    top, delimiter, columns = _header(lines, source.name)
    # A TSV that a script wrote may have quotes that are only text; a spreadsheet's never has.
    for number, row in _rows(lines, delimiter, top, source.name):
        if not any(cell.strip() for cell in row) or _columns(row) == columns:
            continue
        if any(cell.strip() for cell in row[len(columns) :]):
            problem = f"more cells than headings; quote text that holds {delimiter!r}"
            raise InputError(source.name, number, problem)
        yield _entry(dict(zip(columns, row, strict=False)), source.name, number)


def _header(lines: Iterator[str], source: str) -> tuple[int, str, list[str]]:
    best: list[str] = []
    for number, line in enumerate(itertools.islice(lines, _TITLE_ROWS), 1):
        for delimiter in "\t,;|":
            columns = _columns(next(csv.reader([line[:10_000]], delimiter=delimiter)))
            while columns and not columns[-1]:
                columns.pop()
            found = [name for name in _REQUIRED if name in columns]
            if len(found) == len(_REQUIRED):
                if twice := [name for name in (*_REQUIRED, *_OPTIONAL) if columns.count(name) > 1]:
                    raise InputError(source, number, f"two columns are headed {twice[0]}")
                return number, delimiter, columns
            best = max(best, found, key=len)
    missing = ", ".join(name for name in _REQUIRED if name not in best)
    raise InputError(
        source, 1, f"expected a header with lemma, pos, id and gloss; missing: {missing}"
    )


def _rows(
    lines: Iterator[str], delimiter: str, number: int, source: str
) -> Iterator[tuple[int, list[str]]]:
    for line in lines:
        number += 1
        reader = csv.reader(
            itertools.chain([line], lines),
            delimiter=delimiter,
            strict=True,
            skipinitialspace=delimiter != "\t",
        )
        try:
            row = next(reader)
        except csv.Error as error:
            if delimiter != "\t" or reader.line_num > 1:
                raise InputError(
                    source, number, f"a quote is not closed properly ({error})"
                ) from None
            row = line.split("\t")
        yield number, row
        number += reader.line_num - 1


def json_entries(source: Source) -> Iterator[Entry]:
    for number, values in objects(source):
        record = dict(zip(_columns(list(values)), values.values(), strict=True))
        yield _entry(record, source.name, number)


def fews_entries(source: Source) -> Iterator[Entry]:
    """Blocks of `name:<tab>value` lines, each starting with its `sense_id`."""
    blocks: list[tuple[int, dict[str, object]]] = []
    for number, line in source.filled_lines():
        name, colon, value = line.partition(":")
        if not colon:
            raise InputError(source.name, number, "expected `name:`, a tab and a value")
        if name == "sense_id":
            lemma, pos, _ = ["", "", *value.strip().rsplit(".", 2)][-3:]
            blocks.append((number, {"id": value, "lemma": lemma, "pos": pos}))
        elif name in ("gloss", "synonyms") and blocks:
            blocks[-1][1][name] = value
    return (_entry(record, source.name, number) for number, record in blocks)


def _entry(record: Mapping[str, object], source: str, line: int) -> Entry:
    def text(name: str) -> str:
        value = record.get(name)
        if not isinstance(value, str | int | float | None):
            raise InputError(source, line, f"the {name} should be text")
        return "" if value is None else str(value).strip()

    def several(name: str, separators: str) -> tuple[str, ...]:
        value = record.get(name)
        parts = map(str, value) if isinstance(value, list) else re.split(separators, text(name))
        return tuple(part.strip() for part in parts if part.strip())

    count = text("count") or "0"
    if re.fullmatch(r"\d{1,3}([., \xa0]\d{3})+", count):  # Thousands, since a count is whole.
        count = re.sub(r"\D", "", count)
    if not re.fullmatch(r"\d{1,15}([.,]\d+)?([eE]\+?\d\d?)?", count):
        raise InputError(source, line, f"the count {count!r} is not a number")
    lemma, synonyms = text("lemma"), several("synonyms", "[|,;]")
    return Entry(
        line,
        text("id"),
        lemma,
        text("pos"),
        text("gloss"),
        synset=text("synset") or None,
        supersense=text("supersense") or None,
        synonyms=tuple(dict.fromkeys((lemma, *synonyms))) if synonyms else (),
        examples=several("examples", r"[|\n]"),
        frequency=round(float(count.replace(",", "."))),
    )
