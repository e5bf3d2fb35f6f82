"""For reading in a terminal: each sentence, then its targets in aligned columns."""

from __future__ import annotations

from dataclasses import dataclass

from esc_cli.document import Sentence, Target
from esc_cli.formats.base import Format, Writer
from esc_cli.formats.fields import printable
from esc_cli.formats.terminal import fitted, wrapped
from esc_cli.pipeline.selection import Selection


@dataclass
class TableWriter(Writer):
    width: int | None = None
    """Longer lines are wrapped."""
    selection: Selection | None = None
    """Unless it is empty, only its targets are shown, and only sentences that have one."""

    def sentence(self, sentence: Sentence) -> str:
        targets = sentence.targets
        if self.selection:
            # A target that esc found was selected, though its sense may have changed its lemma.
            targets = [one for one in targets if one.found or one in self.selection]
            if not targets:
                return ""
        rows = [row for target in targets for row in self._rows(sentence, target)]
        lines = wrapped(printable(sentence.layout()[0]), self.width)
        return "\n".join([*lines, *fitted(rows, self.width, indent="  ")]) + "\n\n"

    def _rows(self, sentence: Sentence, target: Target) -> list[list[str]]:
        word = sentence.in_context(target, 0)[1]
        if target.sense:
            confidence = "" if target.confidence is None else f"{target.confidence:.2f}"
            rows = [[word, target.sense, confidence, target.entry.gloss if target.entry else ""]]
        else:
            rows = [[word, "-", "", f"skipped: {target.skipped}"]]
        others = target.ranking[bool(target.sense) :] if self.top_k > 1 else ()
        return rows + [["", sense.id, f"{chance:.2f}", sense.gloss] for sense, chance in others]


FORMAT = Format("table", (".table.txt",), writer=TableWriter)
