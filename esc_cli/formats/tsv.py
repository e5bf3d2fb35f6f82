"""A concordance for spreadsheets: one row a target, with its context on either side."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable

from esc_cli.document import Sentence
from esc_cli.formats.base import Format, Writer
from esc_cli.formats.fields import printable, spelled, spelled_ranking

_COLUMNS = "id left word right lemma pos sense confidence synset supersense gloss skipped".split()
_CONTEXT_WORDS = 12


def as_text(cell: str) -> str:
    """A spreadsheet would take a cell that starts like a formula for one."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def rows(records: Iterable[Iterable[str | None]]) -> str:
    out = io.StringIO()
    cells = ([as_text(printable(cell or "")) for cell in record] for record in records)
    csv.writer(out, "excel-tab", lineterminator="\n").writerows(cells)
    return out.getvalue()


class TsvWriter(Writer):
    def begin(self) -> str:
        return rows([_COLUMNS + ["ranking"] * (self.top_k > 1)])

    def sentence(self, sentence: Sentence) -> str:
        records = []
        for target in sentence.targets:
            entry = target.entry
            record = [
                target.id,
                *sentence.in_context(target, _CONTEXT_WORDS),
                target.lemma,
                target.pos,
                target.sense,
            ]
            record += [spelled(target.confidence)]
            record += [entry.synset, entry.supersense, entry.gloss] if entry else [None] * 3
            records.append([*record, target.skipped, *[spelled_ranking(target)] * (self.top_k > 1)])
        return rows(records)


FORMAT = Format("tsv", (".tsv",), writer=TsvWriter)
