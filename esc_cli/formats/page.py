"""One self-contained HTML page."""

from __future__ import annotations

import json
from dataclasses import dataclass
from html import escape
from pathlib import Path

from esc_cli.document import Choice, Sentence, Target
from esc_cli.formats.base import Format, Writer
from esc_cli.formats.fields import printable, rounded

RIVALS = 4
_DOUBTFUL = 0.6
_TEMPLATE = Path(__file__).with_name("page.html")
_SLOT = "<!-- sentences -->\n"


@dataclass
class HtmlWriter(Writer):
    _document: str | None = None

    def begin(self) -> str:
        return _TEMPLATE.read_text(encoding="utf-8").partition(_SLOT)[0]

    def end(self) -> str:
        return _TEMPLATE.read_text(encoding="utf-8").partition(_SLOT)[2]

    def sentence(self, sentence: Sentence) -> str:
        text, spans = sentence.layout()
        parts, done = [], 0
        if sentence.document != self._document:
            parts.append(f"<h2>{escape(sentence.document)}</h2>\n")
            self._document = sentence.document
        parts.append("<p>")
        for target in sentence.targets:
            start, end = spans[target.first][0], spans[target.stop - 1][1]
            parts += [
                escape(text[done:start]),
                _opening(target),
                escape(text[start:end]),
                "</span>",
            ]
            done = end
        return "".join([*parts, escape(text[done:]), "</p>\n"])


def _opening(target: Target) -> str:
    senses = [_described(choice) for choice in target.ranking]
    if target.sense and not senses:
        gloss = target.entry.gloss if target.entry else ""
        senses = [[target.sense, rounded(target.confidence), gloss, ""]]
    doubtful = target.confidence is not None and target.confidence < _DOUBTFUL
    kind = "skipped" if not target.sense else "doubtful" if doubtful else "sure"
    facts = {"word": f"{target.lemma} ({target.pos})", "skipped": target.skipped, "senses": senses}
    data = escape(json.dumps(facts, ensure_ascii=False, separators=(",", ":")), quote=False)
    return f"""<span class="{kind}" tabindex="0" data-esc='{data.replace("'", "&#39;")}'>"""


def _described(choice: Choice) -> list[str | float | None]:
    sense = choice.sense
    labels = " · ".join(filter(None, (sense.synset, sense.supersense)))
    return [sense.id, rounded(choice.confidence), printable(sense.gloss), labels]


FORMAT = Format("html", (".html", ".htm"), writer=HtmlWriter)
