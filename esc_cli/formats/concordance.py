"""esc's own table as input, also after a spreadsheet has saved it: one sentence for each row."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from esc_cli import limits
from esc_cli.document import Item, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options
from esc_cli.formats.rows import OTHERS, own_columns
from esc_cli.formats.values import as_string, from_json
from esc_cli.inventory.base import Sense
from esc_cli.io.sheets import Sheet, column_names, has_columns
from esc_cli.io.source import Source
from esc_cli.text.tokens import words_around

_REQUIRED = ("id", "word", "sense")
_OURS = frozenset([*own_columns(top_k=2), OTHERS])
_GUARDED = re.compile(r"'(?=\s*[=+\-@])")
_CLINGS_LEFT = re.compile(r"[.,;:!?)\]]|['’]s\b|$")


class Row(NamedTuple):
    """A row of a concordance."""

    line: int
    cells: dict[str, str]
    """Of esc's columns."""
    fields: dict[str, Any]
    """Of the user's columns, by their headings."""

    def cell(self, column: str) -> str:
        return self.cells.get(column, "")


def is_header(headings: Sequence[str]) -> bool:
    return set(_REQUIRED) <= set(column_names(headings, {}))


def read(source: Source, options: Options) -> Iterator[Item]:
    return (_sentence(row, source.name, options) for row in read_rows(source, _REQUIRED))


def read_cells(
    rows: Iterable[tuple[int, Sequence[Any]]], headings: Sequence[str], name: str, options: Options
) -> Iterator[Sentence]:
    """From the numbered rows of a table in another format."""
    return (_sentence(row, name, options) for row in _rows(rows, headings, name))


def read_rows(source: Source, required: Sequence[str]) -> Iterator[Row]:
    sheet = Sheet(source, required)
    sheet.refuse_repeated(sorted(_OURS))
    # The apostrophe is the writer's, which keeps a cell from being taken for a formula.
    plain = (
        (line, [cell[1:] if _GUARDED.match(cell) else cell for cell in cells])
        for line, cells in sheet.rows()
    )
    return _rows(plain, sheet.headings, source.name)


def _rows(
    rows: Iterable[tuple[int, Sequence[Any]]], headings: Sequence[str], source: str
) -> Iterator[Row]:
    columns = column_names(headings, {})
    for line, cells in rows:
        row = Row(line, {}, {})
        for column, heading, cell in zip(columns, headings, cells, strict=True):
            if column in _OURS:
                row.cells[column] = as_string(cell).strip()
            elif cell not in ("", None):
                row.fields[heading] = cell
        if later := row.cell(OTHERS):
            row.fields.update(_later_fields(later))
        if row.cell("id"):
            yield row
        elif row.cell("sense"):
            raise InputError(source, line, "this row has a sense but no id")


def _later_fields(cell: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := from_json(cell), dict):
            return fields
    return {OTHERS: cell}


def _sentence(row: Row, source: str, options: Options) -> Sentence:
    left, word, right = map(row.cell, ("left", "word", "right"))
    if not word:
        raise InputError(source, row.line, "this row has no word")
    before = f"{left} " if left else ""
    text = before + word + (right if _CLINGS_LEFT.match(right) else f" {right}")
    spans, ((first, stop),) = words_around(text, [(len(before), len(before) + len(word))])
    words = [text[start:end] for start, end in spans]
    limits.check_words(words, source, row.line)
    target = Target(row.cell("id"), row.cell("lemma"), row.cell("pos"), first, stop, line=row.line)
    target.fit = _probability(row.cell("fit"))
    if sense := row.cell("sense"):
        target.sense, target.kept = sense, True
        target.confidence = _probability(row.cell("confidence"))
        names = row.cell("synset") or None, row.cell("supersense") or None
        target.entry = Sense(sense, "", "", row.cell("gloss"), *names)
    else:
        target.skipped = row.cell("skipped") or None
    return Sentence(
        f"{target.id}.row",
        words,
        [target],
        document=row.cell("document") or options.document,
        text=text,
        spans=spans,
        metadata={"file": row.cell("file")} if row.cell("file") else {},
        fields=row.fields,
        needs="lemmas",
        size=len(text),
        isolated=True,
        source=row,
    )


def _probability(cell: str) -> float | None:
    """It has no thousands, so a comma can only be the decimal mark."""
    try:
        value = float(cell.replace(",", ".").removesuffix("%")) / (100 if "%" in cell else 1)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


FORMAT = Format("concordance", (), lambda head: has_columns(head, _REQUIRED), read)
