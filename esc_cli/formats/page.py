"""One self-contained HTML page of tagged text."""

from __future__ import annotations

import json
from dataclasses import dataclass
from html import escape
from pathlib import Path

from esc_cli.document import Sentence, Target
from esc_cli.formats.base import Format, Writer
from esc_cli.formats.fields import printable, rounded
from esc_cli.inventory.base import Sense

RIVALS = 4
_DOUBTFUL = 0.6
_PARTICLE_REACH = 8
"""In words: how far *up* is looked for after the verb of *looked the word up*."""
_LONGEST_METADATA = 80
_STYLE = Path(__file__).with_name("page.css")
_TEMPLATE = Path(__file__).with_name("page.html")


def frame(template: Path) -> tuple[str, str]:
    """What stands before and after the content of a page, with the style that all pages share."""
    page = template.read_text(encoding="utf-8")
    page = page.replace("/* page.css */\n", _STYLE.read_text(encoding="utf-8"))
    before, _, after = page.partition("<!-- content -->\n")
    return before, after


@dataclass
class HtmlWriter(Writer):
    _heading: str | None = None
    _has_paragraphs: bool = False

    def begin(self) -> str:
        return frame(_TEMPLATE)[0]

    def end(self) -> str:
        return self._closing() + frame(_TEMPLATE)[1]

    def sentence(self, sentence: Sentence) -> str:
        return self._opening(sentence) + marked_up(sentence)

    def _opening(self, sentence: Sentence) -> str:
        """Where a document marks no paragraphs, each sentence is one."""
        heading, closing = _heading(sentence), self._closing()
        if sentence.starts_document or heading != self._heading:
            self._heading, self._has_paragraphs = heading, sentence.starts_paragraph
            return f"{closing}{heading}\n<p>"
        flows_on = self._has_paragraphs and not (sentence.starts_paragraph or sentence.isolated)
        return "\n" if flows_on else f"{closing}<p>"

    def _closing(self) -> str:
        return "</p>\n" if self._heading else ""


def _heading(sentence: Sentence) -> str:
    about = dict(sentence.metadata)
    file = str(about.pop("file", ""))
    notes = [sentence.document] if file else []
    notes += [f"{name}: {value}" for name, value in about.items() if value not in (None, "")]
    small = " · ".join(printable(note)[:_LONGEST_METADATA] for note in notes)
    return f"<h2>{escape(file or sentence.document)} <small>{escape(small)}</small></h2>"


def marked_up(sentence: Sentence) -> str:
    """The text, with an element for each target that holds its senses."""
    text, spans = sentence.layout()
    taken = {index for target in sentence.targets for index in range(target.first, target.stop)}
    elements = []
    for target in sentence.targets:
        particle = _particle(sentence, target, taken)
        doubtful = target.confidence is not None and target.confidence < _DOUBTFUL
        kind = "skipped" if not target.sense else "doubtful" if doubtful else "sure"
        if particle or target.stop - target.first > 1 or " " in sentence.words[target.first]:
            kind += " phrase"
        opening = f"""<span class="{kind}" tabindex="0" data-esc='{_facts(target)}'>"""
        elements.append((spans[target.first][0], spans[target.stop - 1][1], opening))
        if particle:
            taken.add(particle)
            between = sum(target.first < other.first < particle for other in sentence.targets)
            elements.append((*spans[particle], f'<span class="{kind}" data-verb="{between}">'))
    parts, done = [], 0
    for start, end, opening in sorted(elements):
        parts += [escape(text[done:start]), opening, escape(text[start:end]), "</span>"]
        done = end
    return "".join([*parts, escape(text[done:])])


def _particle(sentence: Sentence, target: Target, taken: set[int]) -> int | None:
    """The index of a phrasal verb's last word, where an object parts it from the verb."""
    _, *rest = target.lemma.lower().replace("_", " ").split() or [""]
    if len(rest) != 1 or target.stop - target.first > 1:
        return None
    if not sentence.words[target.first].isalpha():  # The whole phrase is one token.
        return None
    near = range(target.stop, min(len(sentence.words), target.stop + _PARTICLE_REACH))
    return next((i for i in near if i not in taken and sentence.words[i].lower() == rest[0]), None)


def _facts(target: Target) -> str:
    senses = [_described(*choice) for choice in target.ranking]
    if target.sense and not senses:
        entry = target.entry or Sense(target.sense, target.lemma, target.pos, "")
        senses = [_described(entry, target.confidence)]
    facts = {"lemma": target.lemma, "pos": target.pos, "skipped": target.skipped, "senses": senses}
    data = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
    return escape(data, quote=False).replace("'", "&#39;")


def _described(sense: Sense, confidence: float | None) -> list[str | float | None]:
    labels = filter(None, (sense.nltk, sense.synset, sense.supersense))
    return [sense.id, rounded(confidence), printable(sense.gloss), *labels]


FORMAT = Format("html", (".html", ".htm"), writer=HtmlWriter)
