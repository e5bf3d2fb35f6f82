"""Text cut and aligned for a terminal, where a character may take no column or two."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections.abc import Collection, Sequence

from esc_cli.formats.fields import printable

_NARROWEST = 20
_NARROWEST_PROSE = 28
_WIDEST_CELL = 80
_GAP = "  "


def terminal_width(output: str) -> int | None:
    """The columns that `output` has. A file has no limit, nor has a pipe unless COLUMNS is set."""
    if output != "-" or not (sys.stdout.isatty() or os.environ.get("COLUMNS")):
        return None
    return max(_NARROWEST, shutil.get_terminal_size().columns)


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def padded(text: str, width: int, right: bool = False) -> str:
    """Filled with spaces after it or, to align it to the `right`, before it."""
    fill = " " * (width - columns(text))
    return fill + text if right else text + fill


def clipped(text: str, width: int, keep_end: bool = False) -> str:
    """At most `width` columns, with an ellipsis where the rest was."""
    size = columns(text)
    if size <= width:
        return text
    start, stop = (size - width + 1, size) if keep_end else (0, width - 1)
    if text.isascii():
        kept = text[start:stop]
    else:
        import wcwidth

        kept = wcwidth.clip(text, start, stop)
    return f"…{kept}" if keep_end else f"{kept}…"


def wrapped(text: str, width: int | None, indent: str = "") -> list[str]:
    """The lines of a paragraph; always at least one."""
    if width is None or len(indent) + columns(text) <= width:
        return [indent + text]
    if text.isascii():
        lines = textwrap.wrap(text, width - len(indent))
    else:
        import wcwidth

        lines = wcwidth.wrap(text, width - len(indent))
    return [indent + line for line in lines]


def fitted(
    rows: Sequence[Sequence[str]],
    width: int | None,
    numbers: Collection[int] = (),
    indent: str = "",
) -> list[str]:
    """The lines of a table whose last column is prose, and whose `numbers` align to the right.

    The prose is wrapped beside the other columns or, where they leave it no room, below them.
    A row of one cell is a heading.
    """
    cells = [[printable(cell) for cell in row] for row in rows]
    sizes = _sizes(cells)
    margin = indent + " " * (sum(sizes) + len(_GAP) * len(sizes))
    lines = []
    for *values, prose in cells:
        if not values:
            lines += wrapped(prose, width)
            continue
        start = indent + "".join(
            padded(value, size, index in numbers) + _GAP
            for index, (value, size) in enumerate(zip(values, sizes, strict=True))
        )
        if width is None or columns(start) + columns(prose) <= width:
            lines.append(start + prose)
        elif width - len(margin) >= _NARROWEST_PROSE and columns(start) == len(margin):
            first, *others = wrapped(prose, width, margin)
            lines += [start + first.lstrip(), *others]
        else:
            fits = columns(start.rstrip()) <= width
            lines += [start] if fits else wrapped(printable(start), width, indent)
            lines += wrapped(prose, width, indent + 2 * _GAP) if prose else []
    return [line.rstrip() for line in lines]


def needed_width(rows: Sequence[Sequence[str]]) -> int:
    """The columns that `fitted` needs to keep all but the prose on one line."""
    return sum(size + len(_GAP) for size in _sizes(rows)) - len(_GAP)


def _sizes(rows: Sequence[Sequence[str]]) -> list[int]:
    table = zip(*(row[:-1] for row in rows if len(row) > 1), strict=True)
    return [min(_WIDEST_CELL, max(map(columns, column))) for column in table]
