"""Tables of text as spreadsheets and scripts save them: TSV and CSV."""

from __future__ import annotations

import csv
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from esc_cli.errors import InputError
from esc_cli.io.source import Source
from esc_cli.limits import MAX_LINE_CHARACTERS

_TITLE_ROWS = 20

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def column_names(headings: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    """Headings in lower case, with only letters and digits, and then by their aliases.

    An alias counts only where no column has the name that it stands for.
    """
    plain = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    return [name if aliases.get(name, name) in plain else aliases[name] for name in plain]


def has_columns(
    head: str, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> bool:
    """Whether a file that starts with this text has a header with these columns."""
    headings = (re.split("[\t,;|]", line) for line in head.splitlines()[:_TITLE_ROWS])
    return any(set(required) <= set(column_names(line, aliases or {})) for line in headings)


class Sheet:
    """The header is the first line with the `required` columns, and it decides the delimiter.

    `headings` are as the file has them, and `columns` as `column_names` gives them.
    """

    def __init__(
        self, source: Source, required: Sequence[str], aliases: Mapping[str, str] | None = None
    ) -> None:
        self.name = source.name
        self._lines = ((number, line) for number, line in source.lines() if line is not None)
        self._unread: deque[tuple[int, str]] = deque()
        best: list[str] = []
        for number, line in itertools.islice(self._lines, _TITLE_ROWS):
            for delimiter in "\t,;|":
                self.line, self.delimiter = number, delimiter
                self.headings = next(csv.reader([line], delimiter=self.delimiter))
                while self.headings and not self.headings[-1].strip():
                    self.headings.pop()
                self.columns = column_names(self.headings, aliases or {})
                found = [name for name in required if name in self.columns]
                if len(found) == len(required):
                    self.refuse_repeated(required)
                    self._needed = max(map(self.columns.index, required), default=0) + 1
                    return
                best = max(best, found, key=len)
        missing = ", ".join(name for name in required if name not in best)
        problem = f"expected a header with {', '.join(required)}; missing: {missing}"
        raise InputError(self.name, 1, problem)

    def refuse_repeated(self, columns: Sequence[str]) -> None:
        if twice := [name for name in columns if self.columns.count(name) > 1]:
            raise InputError(self.name, self.line, f"two columns are headed {twice[0]}")

    def rows(
        self, is_row: Callable[[list[str]], bool] | None = None
    ) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line, and a cell for each column. Empty rows and repeats of the header
        are passed over. `is_row` tells a row from a line within a quoted cell, by its cells."""
        width = len(self.columns)
        for number, line in iter(self._next, None):
            cells = (
                self._quoted(number, line, is_row) if '"' in line else line.split(self.delimiter)
            )
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    problem = f"more cells than headings; quote text that holds {self.delimiter!r}"
                    raise InputError(self.name, number, problem)
                cells = (cells + [""] * width)[:width]
            if any(map(str.strip, cells)) and cells != self.headings:
                yield number, cells

    def _next(self) -> tuple[int, str] | None:
        return self._unread.popleft() if self._unread else next(self._lines, None)

    def _quoted(
        self, number: int, line: str, is_row: Callable[[list[str]], bool] | None
    ) -> list[str]:
        """Spreadsheets quote cells, but in a TSV that a script wrote, quotes are only text."""
        later: list[tuple[int, str]] = []

        def lines() -> Iterator[str]:
            yield line + "\n"
            for numbered in iter(self._next, None):
                later.append(numbered)
                yield numbered[1] + "\n"

        tabs, plain = self.delimiter == "\t", line.split(self.delimiter)
        whole = len(plain) >= self._needed
        try:
            cells = next(
                csv.reader(
                    lines(), delimiter=self.delimiter, strict=True, skipinitialspace=not tabs
                )
            )
        except csv.Error as error:
            problem = str(error)
        else:
            inside = (text.split(self.delimiter) for _, text in later)
            is_row = is_row or (lambda _: tabs and any("\t" in cell for cell in cells))
            swallows_row = any(len(row) >= self._needed and is_row(row) for row in inside)
            swallows_cell = tabs and len(cells) < len(plain) == len(self.columns)
            if not (whole and (swallows_row or swallows_cell)):
                return cells
            problem = "it runs on into the next rows"
        if not (tabs and whole):
            raise InputError(self.name, number, f"a quote is not closed properly ({problem})")
        self._unread.extendleft(reversed(later))
        return plain
