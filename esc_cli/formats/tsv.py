"""Tables with tabs: texts in a column as input, and as output a concordance for spreadsheets."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from esc_cli.document import Item, Sentence
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options, Writer
from esc_cli.formats.fields import printable, spelled
from esc_cli.formats.rows import CONTEXT_WORDS as CONTEXT_WORDS
from esc_cli.formats.rows import (
    OTHERS,
    no_text_column,
    own_columns,
    read_texts,
    records_of,
    shared_fields,
)
from esc_cli.formats.values import LongOnce, as_string, to_json
from esc_cli.io.sheets import Sheet, column_names
from esc_cli.io.source import Source

_NUMBER = re.compile(r"[-+]\d+([.,]\d+)?([eE][-+]?\d+)?")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read(source: Source, options: Options) -> Iterator[Item]:
    """The header shows the delimiter, so this reads CSV as well."""
    first_line = source.head().partition("\n")[0].strip()
    wanted = column_names([options.text_column or "text"], {})
    try:
        sheet = Sheet(source, wanted)
    except InputError as error:
        if "expected a header" not in error.problem:
            raise
        headings = re.split("[\t,;|]", first_line)
        raise no_text_column(source.name, options.text_column, headings) from None
    rows = sheet.rows()
    if sheet.delimiter != "\t":  # A space after a comma is only for the eye.
        rows = ((line, [cell.lstrip(" ") for cell in cells]) for line, cells in rows)
    return read_texts(rows, sheet.headings, source.name, options)


def sample_lines(head: str) -> list[str]:
    """The first lines that are whole and not blank."""
    lines = re.split(r"\r\n?|\n", head[:8192])
    return [line for line in lines[: -1 if len(head) >= 4000 else None] if line.strip()][:50]


def _has_tabs(head: str) -> bool:
    counts = [line.lstrip().count("\t") for line in sample_lines(head)]
    return len(counts) > 1 and counts[0] > 0 and counts.count(counts[0]) > 0.8 * len(counts)


def as_text(cell: str) -> str:
    """A spreadsheet would take a cell that starts like a formula for one."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def rows(records: Iterable[Iterable[str | None]]) -> str:
    return _lines(([as_text(printable(cell or "")) for cell in one] for one in records), "\t")


def _lines(cells: Iterable[list[str]], delimiter: str) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(cells)
    return out.getvalue()


@dataclass
class TsvWriter(Writer):
    """The user's columns are those of the first sentence, so the header waits for it."""

    delimiter: ClassVar[str] = "\t"
    _ours: list[str] = field(default_factory=list)
    _theirs: list[str] = field(default_factory=list)
    _long_once: LongOnce = field(default_factory=LongOnce)

    def sentence(self, sentence: Sentence) -> str:
        found = list(records_of(sentence, self.top_k > 1, self._long_once))
        known = () if self._ours else shared_fields(sentence, sentence.metadata)
        header = self._header(itertools.chain(known, *found))
        return header + _lines(map(self._cells, found), self.delimiter)

    def end(self) -> str:
        return self._header(())

    def _header(self, names: Iterable[str]) -> str:
        if self._ours:
            return ""
        self._ours = own_columns(self.top_k)
        self._theirs = [name for name in dict.fromkeys(names) if name not in self._ours]
        return _lines([list(map(self._cell, [*self._ours, *self._theirs, OTHERS]))], self.delimiter)

    def _cells(self, record: dict[str, Any]) -> list[str]:
        record["confidence"], record["fit"] = spelled(record["confidence"]), spelled(record["fit"])
        cells = [as_text(printable(as_string(record.pop(name)))) for name in self._ours]
        cells += [self._cell(record.pop(name, None)) for name in self._theirs]
        return [*cells, self._cell(to_json(record)) if record else ""]

    def _cell(self, value: object) -> str:
        """One of the user's, changed only as far as it could do harm. A row of TSV is one line."""
        text = _CONTROLS.sub("\ufffd", re.sub(r"\r\n?", "\n", as_string(value)))
        if self.delimiter == "\t":
            text = text.replace("\n", " ").replace("\t", " ")
        return text if _NUMBER.fullmatch(text) else as_text(text)


FORMAT = Format("tsv", (".tsv",), _has_tabs, read, TsvWriter, tabular=True)
