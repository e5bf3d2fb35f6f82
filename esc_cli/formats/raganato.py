"""The XML of Raganato et al. (2017): `corpus`, `text`, `sentence`, then `wf` and `instance`."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from esc_cli import limits
from esc_cli.document import Analysis, Item, Markup, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options, Writer, cannot_merge, starts_with
from esc_cli.formats.markup import (
    SPELLING,
    Frame,
    XmlSource,
    attributes_of,
    escaped,
    legal,
    own_attributes,
    start_tag,
)
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name
from esc_cli.text.tokens import split_words

_OTHER_WORDS = ("word", "w", "token", "tok")
_OF_TARGET = ("id", "lemma", "pos")
_CHUNK_CHARACTERS = 1 << 16


def read(source: Source, options: Options) -> Iterator[Item]:
    """Sentences, and the markup around them, holding one sentence at a time."""
    corpus = _Corpus(source.name, options)
    sentence: Element | None = None
    inside = size = 0
    for chunk in events(source):
        if chunk is None:
            yield Pause()
            continue
        size += _CHUNK_CHARACTERS
        at = 0
        while at < len(chunk):
            if sentence is None:
                (kind, element), at = chunk[at], at + 1
                if text := corpus.frame.text_before():
                    corpus.has_content |= not text.isspace()
                    yield Markup(escaped(text))
                if kind == "start" and local_name(element) == "sentence" and corpus.frame.depth:
                    sentence, inside = element, 0
                else:
                    yield corpus.markup(kind, element)
                continue
            try:
                at = chunk.index(("end", sentence), at) + 1
            except ValueError:
                inside += len(chunk) - at
                break
            yield corpus.sentence(sentence, size)
            sentence, size = None, 0
        if sentence is not None and inside > 4 * limits.MAX_SENTENCE_WORDS:
            raise limits.too_many_words(source.name, sentence.sourceline)
        if sentence is None:
            size = 0
    corpus.finish()


class _Corpus:
    """Follows the elements around sentences."""

    def __init__(self, source: str, options: Options) -> None:
        self.source, self.options = source, options
        self.frame = Frame(source, "xml")
        self.root, self.count = "", 0
        self.has_content = self.has_words = self.new_paragraph = False
        self._later_root: dict[str, str] = {}
        self._enter(options.document, {})

    def _enter(self, document: str, metadata: dict[str, str]) -> None:
        self.document, self.metadata, self.new_document = document, metadata, True

    def markup(self, kind: str, element: Element) -> Markup:
        name = local_name(element)
        if kind == "start":
            self._start(name, element)
        elif name == "text":
            self._enter(self.options.document, {})
        return self.frame.markup(kind, element)

    def _start(self, name: str, element: Element) -> None:
        if name in ("instance", "wf"):
            raise InputError(self.source, element.sourceline, f"<{name}> outside a <sentence>")
        self.has_content |= name not in ("corpus", "text")
        self.new_paragraph |= name in ("p", "paragraph")
        if not self.frame.depth:
            self._later_root = dict(element.items()) if self.root else {}
            self.root = name
        elif name == "text":
            # The output has one root, so each text has to say what its file or its root did.
            file = {"file": legal(self.options.merged_from)} if self.options.merged_from else {}
            for key, value in (self._later_root | file).items():
                if key != "id" and element.get(key) is None:
                    element.set(key, value)
            metadata = attributes_of(element)
            self._enter(metadata.pop("id", "") or f"line{element.sourceline}", metadata)

    def sentence(self, element: Element, size: int) -> Sentence:
        fields = attributes_of(element)
        name = fields.pop("id", "") or f"s{self.count:03d}"
        words = _Words(element)
        sentence = Sentence(name, [], [], self.document, source=words, size=size)
        words.collect(element, sentence, self.source)
        limits.check_words(sentence.words, self.source, element.sourceline)
        sentence.metadata, sentence.fields = self.metadata, fields
        sentence.starts_document, sentence.starts_paragraph = self.new_document, self.new_paragraph
        self.new_document = self.new_paragraph = False
        self.has_words = self.has_words or any(word is not None for word in words.elements)
        self.has_content |= bool(sentence.words) or len(element) > 0
        self.count += 1
        self.frame.passed(element)
        return sentence

    def finish(self) -> None:
        if not self.has_words and (self.has_content or (not self.count and self.root != "corpus")):
            lack = "<instance> or <wf>" if self.count else "<sentence>"
            problem = f"not a Raganato corpus, nor TEI: <{self.root}> holds no {lack}"
            raise InputError(self.source, 1, problem)


class _Words(XmlSource):
    def __init__(self, root: Element) -> None:
        self.root = root
        self.elements: list[Element | None] = []
        """Of each word; None for one that stands as bare text."""

    def collect(self, parent: Element, sentence: Sentence, source: str) -> None:
        words, elements = sentence.words, self.elements
        if (text := parent.text) and text != "\n":
            self._add_bare(text, words)
        for child in parent:
            name, size = child.tag, len(child)
            if name != "wf" and name != "instance":
                name = local_name(child)
            if size and next(child.iterdescendants("{*}instance"), None) is not None:
                if name == "instance":
                    raise InputError(source, child.sourceline, "one <instance> holds another")
                self.collect(child, sentence, source)
            elif name == "wf" or name == "instance":
                if name == "instance":
                    sentence.targets.append(_target(child, len(words), source))
                words.append(("".join(child.itertext()) if size else child.text or "").strip())
                elements.append(child)
            elif name in _OTHER_WORDS:
                problem = f"not a Raganato corpus: its words are <{name}>, not <wf> and <instance>"
                raise InputError(source, child.sourceline, problem)
            elif name:
                self.collect(child, sentence, source)
            if (text := child.tail) and text != "\n":
                self._add_bare(text, words)

    def _add_bare(self, text: str, words: list[str]) -> None:
        bare = [] if text.isspace() else split_words(text)
        words += bare
        self.elements += [None] * len(bare)

    def analysis(self) -> list[Analysis]:
        return [
            Analysis() if word is None else Analysis(word.get("lemma", ""), word.get("pos", ""))
            for word in self.elements
        ]

    def annotated(self, sentence: Sentence, top_k: int) -> str:
        for target in sentence.targets:
            instance, theirs = self.elements[target.first], target.fields or {}
            assert instance is not None
            ours = SPELLING.give(target, top_k, theirs)
            for name in SPELLING.names.intersection(instance.keys()).difference(ours, theirs):
                del instance.attrib[name]
            if instance.get("id", "").strip() != target.id:
                ours["id"] = target.id
            for name, value in ours.items():
                instance.set(name, legal(value))
        return etree.tostring(self.root, encoding="unicode", with_tail=False)


def _target(word: Element, index: int, source: str) -> Target:
    values = dict(word.items())
    identifier = values.pop("id", "").strip()
    if not identifier:
        raise InputError(source, word.sourceline, "<instance> has no id")
    target = Target(identifier, values.pop("lemma", ""), values.pop("pos", ""), index, index + 1)
    target.line = word.sourceline
    if values:
        SPELLING.take(target, {k: v for k, v in attributes_of(word).items() if k not in _OF_TARGET})
    return target


@dataclass
class XmlWriter(Writer):
    """XML input with attributes added, and other input as a Raganato corpus.

    Several inputs share the root of the first.
    """

    _kind: str | None = None
    """The format of the root, once it is open."""
    _closing: list[str] = field(default_factory=list)
    """The root's end tag once it is due, with what follows it."""
    _between_files: bool = False
    _document: str | None = None

    def begin(self) -> str:
        return '<?xml version="1.0" encoding="UTF-8"?>\n'

    def markup(self, markup: Markup) -> str:
        if markup.format == "vrt":
            return ""
        if markup.role == "open":
            self._between_files = False
            return markup.xml if self._open(markup.format, markup.source) else self._leave_text()
        if markup.role == "close":
            self._closing, self._between_files = self._closing or [markup.xml], True
        elif self._between_files:
            self._closing.append(markup.xml)
        else:
            return markup.xml
        return ""

    def _enter_text(self, sentence: Sentence) -> str:
        if sentence.document == self._document and not sentence.starts_document:
            return ""
        before = self._own_root(sentence.metadata.get("file")) + self._leave_text()
        self._document = sentence.document
        attributes = {"id": sentence.document} | own_attributes(sentence.metadata, "id")
        return f"{before}{start_tag('text', attributes)}\n"

    def sentence(self, sentence: Sentence) -> str:
        if isinstance(sentence.source, XmlSource):
            return sentence.source.annotated(sentence, self.top_k)
        return self._enter_text(sentence) + "\n".join(_lines(sentence, self.top_k)) + "\n"

    def end(self) -> str:
        opening = "" if self._kind else self._own_root(None)
        return opening + self._leave_text() + "".join(self._closing)

    def _open(self, kind: str, source: str | None) -> bool:
        """Whether this is the first root."""
        first = self._kind is None
        if not first and (kind, self._kind) != ("xml", "xml"):
            raise cannot_merge(source, "a root of its own, as each TEI document does")
        self._kind = kind
        return first

    def _own_root(self, source: str | None) -> str:
        if not self._open("xml", source):
            return ""
        self._closing = ["</corpus>\n"]
        return '<corpus lang="en">\n'

    def _leave_text(self) -> str:
        inside, self._document = self._document is not None, None
        return "</text>\n" if inside else ""


def _lines(sentence: Sentence, top_k: int) -> Iterator[str]:
    """A target of several words becomes one element."""
    analysis = sentence.analysed()
    targets = {target.first: target for target in sentence.targets}
    yield start_tag("sentence", {"id": sentence.id} | own_attributes(sentence.fields, "id"))
    index = 0
    while index < len(sentence.words):
        target = targets.get(index)
        if target:
            yield _instance(sentence, target, top_k)
        else:
            yield _word(sentence.words[index], analysis[index] if analysis else None)
        index = target.stop if target else index + 1
    yield "</sentence>"


def _instance(sentence: Sentence, target: Target, top_k: int) -> str:
    text, spans = sentence.layout()
    start, end = spans[target.first][0], spans[target.stop - 1][1]
    values = {"id": target.id, "lemma": target.lemma, "pos": target.pos}
    theirs = own_attributes(target.fields, *values, "sense") if target.fields else {}
    if sentence.offset is not None:
        values["start"], values["end"] = f"{sentence.offset + start}", f"{sentence.offset + end}"
    values |= theirs
    values |= SPELLING.give(target, top_k, theirs)
    several = target.stop > target.first + 1
    word = " ".join(text[start:end].split()) if several else sentence.words[target.first]
    return f"{start_tag('instance', values)}{escaped(word)}</instance>"


@functools.lru_cache(maxsize=1000)
def _word(word: str, analysis: Analysis | None) -> str:
    lemma, pos, fine, _ = analysis or Analysis()
    values = {name: value for name, value in (("lemma", lemma), ("pos", pos or fine)) if value}
    return f"{start_tag('wf', values)}{escaped(word)}</wf>"


_START = r"(\ufffd\ufffd)?<(\?xml|!--|!DOCTYPE|(\w+:)?(corpus|text|sentence)\b|[\w:.-]+[^<>]*>\s*<)"
FORMAT = Format("xml", (".xml",), starts_with(_START), read, XmlWriter, shows_analysis=True)
