"""How values are spelled in every format."""

from __future__ import annotations

import re
from collections.abc import Sequence

from esc_cli.document import Target

Table = list[list[str]]
"""Its first row is the header."""

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_WIDEST_COLUMN = 80


def rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 3)


def spelled(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.3f}"


def spelled_ranking(target: Target, separator: str = " ") -> str:
    return separator.join(f"{sense.id}={spelled(chance)}" for sense, chance in target.ranking)


def printable(text: str) -> str:
    """On one line, and without characters that would command a terminal."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return _CONTROLS.sub("\ufffd", " ".join(text.split()))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a plain table."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def tabulated(table: Table, markdown: bool = False) -> str:
    if not markdown:
        return "\n".join(aligned(table))
    cells = [[re.sub(r"[|<*`\\]", r"\\\g<0>", printable(cell)) for cell in row] for row in table]
    cells.insert(1, ["---"] + ["---:"] * (len(table[0]) - 1))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
