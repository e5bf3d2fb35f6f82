"""Annotated XML: XML input with attributes added, and other input in the same shape."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from lxml import etree

from esc_cli.document import Markup, Sentence, Target
from esc_cli.formats import raganato
from esc_cli.formats.fields import spelled, spelled_ranking
from esc_cli.formats.writer import Writer
from esc_cli.io.xml_events import Element

_OURS = ("sense", "confidence", "ranking", "skipped")
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class XmlWriter(Writer):
    """Several inputs share the root of the first."""

    _closing: str | None = None
    """The root's end tag once it is due, with what follows it."""
    _opened: bool = False
    _between_files: bool = False
    _document: str | None = field(default=None)

    def begin(self) -> str:
        return '<?xml version="1.0" encoding="UTF-8"?>\n'

    def markup(self, markup: Markup) -> str:
        if markup.role == "open":
            opened, self._opened, self._between_files = self._opened, True, False
            return self._leave_text() if opened else markup.xml
        if markup.role == "close":
            self._closing, self._between_files = self._closing or markup.xml, True
        elif self._between_files:
            self._closing = f"{self._closing}{markup.xml}"
        else:
            return markup.xml
        return ""

    def sentence(self, sentence: Sentence) -> str:
        if isinstance(sentence.source, Element):
            element, before, after = sentence.source, "", ""
        else:
            element, before, after = _element(sentence), self._enter_text(sentence.document), "\n"
        for instance, target in zip(raganato.instances(element), sentence.targets, strict=True):
            if not target.kept or element is not sentence.source:
                self._annotate(instance, target)
        return before + etree.tostring(element, encoding="unicode", with_tail=False) + after

    def end(self) -> str:
        return self._open() + self._leave_text() + (self._closing or "")

    def _annotate(self, instance: Element, target: Target) -> None:
        for name in _OURS:
            instance.attrib.pop(name, "")
        if target.sense:
            instance.set("sense", _legal(target.sense))
            if target.confidence is not None:
                instance.set("confidence", spelled(target.confidence))
        else:
            instance.set("skipped", _legal(target.skipped or ""))
        if self.top_k > 1 and target.ranking:
            instance.set("ranking", _legal(spelled_ranking(target)))

    def _open(self) -> str:
        if self._opened:
            return ""
        self._opened, self._closing = True, "</corpus>\n"
        return '<corpus lang="en">\n'

    def _enter_text(self, document: str) -> str:
        if document == self._document:
            return ""
        tag = etree.tostring(etree.Element("text", id=_legal(document)), encoding="unicode")
        before = self._open() + self._leave_text()
        self._document = document
        return f"{before}{tag.removesuffix('/>')}>\n"

    def _leave_text(self) -> str:
        inside, self._document = self._document is not None, None
        return "</text>\n" if inside else ""


def _legal(text: str) -> str:
    return _ILLEGAL.sub("\ufffd", text)


def _element(sentence: Sentence) -> Element:
    """A target of several words becomes one element."""
    text, spans = sentence.layout()
    root = etree.Element("sentence", id=_legal(sentence.id))
    root.text = "\n"
    targets = {target.first: target for target in sentence.targets}
    index = 0
    while index < len(sentence.words):
        target = targets.get(index)
        stop = target.stop if target else index + 1
        start, end = spans[index][0], spans[stop - 1][1]
        if target:
            values = {"id": target.id, "lemma": target.lemma, "pos": target.pos}
            if sentence.offset is not None:
                values |= {"start": str(sentence.offset + start), "end": str(sentence.offset + end)}
        else:
            values = (
                dict(zip(("lemma", "pos"), sentence.analysis[index], strict=True))
                if sentence.analysis
                else {}
            )
        values = {name: _legal(value) for name, value in values.items()}
        word = etree.SubElement(root, "instance" if target else "wf", values)
        word.text = _legal(
            " ".join(text[start:end].split()) if stop > index + 1 else sentence.words[index]
        )
        word.tail = "\n"
        index = stop
    return root
