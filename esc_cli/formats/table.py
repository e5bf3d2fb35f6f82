"""For reading in a terminal: each sentence, then its targets in aligned columns."""

from __future__ import annotations

from esc_cli.document import Sentence
from esc_cli.formats.base import Format, Writer
from esc_cli.formats.fields import aligned, printable


class TableWriter(Writer):
    def sentence(self, sentence: Sentence) -> str:
        rows = []
        for target in sentence.targets:
            word = sentence.in_context(target, 0)[1]
            if target.sense:
                chance = "" if target.confidence is None else f"{target.confidence:.2f}"
                rows.append(
                    [word, target.sense, chance, target.entry.gloss if target.entry else ""]
                )
            else:
                rows.append([word, "-", "", f"skipped: {target.skipped}"])
            for sense, rival in target.ranking[bool(target.sense) :] if self.top_k > 1 else ():
                rows.append(["", sense.id, f"{rival:.2f}", sense.gloss])
        lines = [printable(sentence.layout()[0]), *(f"  {line}" for line in aligned(rows))]
        return "\n".join(lines) + "\n\n"


FORMAT = Format("table", (".table.txt",), writer=TableWriter)
