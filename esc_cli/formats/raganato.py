"""The XML of Raganato et al. (2017): `corpus`, `text`, `sentence`, then `wf` and `instance`."""

from __future__ import annotations

from collections.abc import Iterator

from lxml import etree

from esc_cli import limits
from esc_cli.document import Item, Markup, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.fields import read_confidence
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name


def read(source: Source) -> Iterator[Item]:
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
                yield _sentence(element, f"s{count:03d}", frame.document, source.name)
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


def analysis(sentence: Element) -> list[tuple[str, str]]:
    """The lemma and tag of each word."""
    words = sentence.iter("{*}wf", "{*}instance")
    return [(word.get("lemma", ""), word.get("pos", "")) for word in words]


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
