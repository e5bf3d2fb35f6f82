"""The XML of Raganato et al. (2017): `corpus`, `text`, `sentence`, then `wf` and `instance`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from esc_cli import limits
from esc_cli.document import Analysis, Item, Markup, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options, Writer, starts_with
from esc_cli.formats.fields import read_confidence, spelled, spelled_ranking
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name


def read(source: Source, options: Options) -> Iterator[Item]:
    """Sentences, and the markup around them, holding one sentence at a time."""
    frame = _Frame(source.name)
    sentence: Element | None = None
    inside = count = 0
    for chunk in events(source):
        if chunk is None:
            yield Pause()
            continue
        for kind, element in chunk:
            if sentence is None:
                yield from frame.text_before()
                if kind == "start" and local_name(element) == "sentence" and frame.depth:
                    sentence, inside = element, 0
                else:
                    yield frame.markup(kind, element)
            elif element is sentence:
                found = _sentence(element, f"s{count:03d}", frame.document, source.name)
                found.metadata, found.starts_document = frame.metadata, frame.fresh
                frame.fresh = False
                yield found
                frame.passed(element)
                sentence, count = None, count + 1
            else:
                inside += 1
        if sentence is not None and inside > 4 * limits.MAX_SENTENCE_WORDS:
            raise limits.too_many_words(source.name, sentence.sourceline)
    if not count and frame.root != "corpus":
        problem = f"not a Raganato corpus: <{frame.root}> holds no <sentence>"
        raise InputError(source.name, 1, problem)


class _Frame:
    """Turns all that is outside sentences back into XML, and frees it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.depth = 0
        self.root = self.document = ""
        self.metadata: dict[str, str] = {}
        self.fresh = True
        self._last: Element | None = None
        self._last_is_open = False

    def passed(self, element: Element, is_open: bool = False) -> None:
        self._last, self._last_is_open = element, is_open

    def text_before(self) -> Iterator[Markup]:
        """The text since the last tag, which is whole only once the next tag is seen."""
        last, self._last = self._last, None
        if last is None:
            return
        text = last.text if self._last_is_open else last.tail
        if not self._last_is_open and (parent := last.getparent()) is not None:
            parent.remove(last)
        if text:
            yield Markup(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))

    def markup(self, kind: str, element: Element) -> Markup:
        self.passed(element, is_open=kind == "start")
        if kind == "start":
            return self._start(element)
        if kind == "end":
            self.depth -= 1
            name = ":".join(filter(None, (element.prefix, local_name(element))))
            return Markup(f"</{name}>") if self.depth else Markup(f"</{name}>\n", "close")
        xml = etree.tostring(element, encoding="unicode", with_tail=False)
        return Markup(xml if self.depth else xml + "\n")

    def _start(self, element: Element) -> Markup:
        name = local_name(element)
        if name in ("instance", "wf"):
            raise InputError(self.source, element.sourceline, f"<{name}> outside a <sentence>")
        self.depth += 1
        if self.depth > limits.MAX_XML_DEPTH:
            problem = f"elements are nested more than {limits.MAX_XML_DEPTH} deep"
            raise InputError(self.source, element.sourceline, problem)
        if name == "text":
            self.document = element.get("id") or f"line{element.sourceline}"
            self.metadata = {key: value for key, value in element.items() if key != "id"}
            self.fresh = True
        empty = etree.Element(element.tag, dict(element.attrib), element.nsmap)
        tag = etree.tostring(empty, encoding="unicode").removesuffix("/>") + ">"
        if self.depth > 1:
            return Markup(tag)
        self.root = name
        doctype = element.getroottree().docinfo.doctype
        return Markup(f"{doctype}\n{tag}" if doctype else tag, "open")


def instances(sentence: Element) -> Iterator[Element]:
    """The elements of a sentence's targets, in their order."""
    return sentence.iter("{*}instance")


def analysis(sentence: Element) -> list[Analysis]:
    """The lemma and tag of each word."""
    words = sentence.iter("{*}wf", "{*}instance")
    return [Analysis(word.get("lemma", ""), word.get("pos", "")) for word in words]


def _sentence(element: Element, default_id: str, document: str, source: str) -> Sentence:
    for entity in element.iter(etree.Entity):
        raise InputError(source, element.sourceline, f"the entity {entity.text} is not defined")
    words: list[str] = []
    targets = []
    for word in element.iter("{*}wf", "{*}instance"):
        text = "".join(word.itertext()) if len(word) else word.text or ""
        if str(word.tag).endswith("instance"):
            targets.append(_target(word, len(words), source))
        words.append(text.strip())
    limits.check_words(words, source, element.sourceline)
    return Sentence(element.get("id") or default_id, words, targets, document, source=element)


def _target(word: Element, index: int, source: str) -> Target:
    line, identifier = word.sourceline, word.get("id", "").strip()
    if not identifier:
        raise InputError(source, line, "<instance> has no id")
    target = Target(identifier, word.get("lemma", ""), word.get("pos", ""), index, index + 1)
    target.line = line
    if sense := word.get("sense"):
        target.sense, target.confidence = sense, read_confidence(word.get("confidence"))
    return target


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
        for instance, target in zip(instances(element), sentence.targets, strict=True):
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
                dict(zip(("lemma", "pos"), sentence.analysis[index], strict=False))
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


_START = r"(\ufffd\ufffd)?<(\?xml|!--|!DOCTYPE|(\w+:)?(corpus|text|sentence)\b)"
FORMAT = Format("xml", (".xml",), starts_with(_START), read, XmlWriter)
