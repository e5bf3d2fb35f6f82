"""TEI. Its running text is read across inline markup, and as XML it is written back as TEI."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from esc_cli import limits
from esc_cli.document import Item, Markup, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats import misc
from esc_cli.formats.base import Format, Options, starts_with
from esc_cli.formats.inline import LEXEME, Part, Piece, Word, shared_out
from esc_cli.formats.markup import (
    SPELLING,
    Frame,
    attributes_of,
    declarations_of,
    escaped,
    qualified_name,
)
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name
from esc_cli.text.hyphens import divided
from esc_cli.text.tokens import word_spans

# No sentence runs across the start or the end of these. All other elements are inline.
_BLOCKS = frozenset(
    """TEI TEI.2 teiCorpus teiHeader text wtext stext front body back group floatingText div div0
    div1 div2 div3 div4 div5 div6 div7 p ab s head lg list item label table row cell sp speaker
    stage u note figure epigraph argument opener closer salute signed dateline byline trailer
    postscript titlePage titlePart docAuthor docImprint docEdition castItem listBibl entry
    post""".split()
)
_SPACES = frozenset("l lb pb cb gap space addrLine".split())
_UNREAD = frozenset(
    """teiHeader facsimile standOff del fw rdg figDesc desc formula binaryObject egXML index
    interpGrp spanGrp linkGrp fs timeline""".split()
)
_UNREAD_CHOICES = frozenset("sic orig abbr".split())
_WORDS = frozenset("w pc".split())
_DOCUMENTS = ("TEI", "TEI.2", "bncDoc")
_HEADER_FIELDS = {"title": "titleStmt", "author": "titleStmt", "date": "sourceDesc"}
_CLITIC = re.compile(r"['’]|n['’]t")


def read(source: Source, options: Options) -> Iterator[Item]:
    reader = _Reader(source.name, options)
    for chunk in events(source):
        if chunk is None:
            yield Pause()
        for kind, element in chunk or ():
            yield from reader.event(kind, element)
    yield from reader.flush()


class _Reader:
    """Gathers the pieces between two block tags, and shares them out among their sentences."""

    def __init__(self, source: str, options: Options) -> None:
        self.source, self.options = source, options
        self.frame = Frame(source, "tei")
        self.path: list[str] = []
        self.unread_depth = self.word_depth = 0
        self.pieces: list[Piece] = []
        self.words: list[Word] = []
        self.text: list[str] = []
        self.length = self.size = self.count = self.documents = 0
        self.sentence: dict[str, str] | None = None
        """The attributes of the `<s>` that is open."""
        self.document, self.metadata = options.document, dict[str, str]()
        self.starts_document = self.starts_paragraph = True
        self.header_field: list[str] | None = None
        self.joins = False
        self.prefix = ""

    def event(self, kind: str, element: Element) -> Iterator[Item]:
        self._add_text(self.frame.text_before())
        name, markup = local_name(element), self.frame.markup(kind, element)
        if (
            kind == "end"
            and self.pieces
            and self.pieces[-1].depth == 1
            and not self.pieces[-1].word
        ):
            last = self.pieces.pop()
            markup.xml = last.xml[:-1] + "/>"
        is_block = name in _BLOCKS and not (self.unread_depth or self.word_depth)
        if is_block or markup.role != "body" or not self.length:
            yield from self.flush() if not self.word_depth else ()
        if markup.role != "body":
            yield markup
        else:
            depth = 0 if markup.xml.endswith("/>") else {"start": 1, "end": -1}.get(kind, 0)
            self.pieces.append(Piece(markup.xml, self.length, depth=depth))
            self.size += len(markup.xml)
        if kind == "start":
            self._start(name, element)
        elif kind == "end":
            self._end(name)
        if self.size > limits.MAX_LINE_CHARACTERS:
            problem = f"a paragraph has more than {limits.MAX_LINE_CHARACTERS:,} characters"
            raise InputError(self.source, element.sourceline, problem)

    def _start(self, name: str, element: Element) -> None:
        chosen = name in _UNREAD_CHOICES and self.path[-1:] == ["choice"]
        self.path.append(name)
        if self.unread_depth:
            if _HEADER_FIELDS.get(name) in self.path and name not in self.metadata:
                self.header_field = self.header_field or []
            return
        if name in _UNREAD or chosen:
            self.unread_depth = len(self.path)
        elif name in _DOCUMENTS:
            default = self.options.document + f".{self.documents}" * bool(self.documents)
            attributes = attributes_of(element)
            self.document = attributes.get("xml:id") or attributes.get("id") or default
            self.metadata, self.starts_document, self.count = {}, True, 0
            self.documents += 1
        elif name == "text":
            self.metadata = self.metadata | attributes_of(element)
        elif name == "s":
            self.sentence = attributes_of(element)
        elif name in _SPACES:
            self._add_space(element.get("break") != "no")
        elif name in _WORDS and not self.word_depth:
            self._start_word(element)
        self.starts_paragraph |= name in _BLOCKS and name != "s"
        if name in _BLOCKS:
            self.prefix = f"{element.prefix}:" if element.prefix else ""

    def _start_word(self, element: Element) -> None:
        self.word_depth, attributes = len(self.path), attributes_of(element)
        name, declared = qualified_name(element), declarations_of(element, False)
        self.words.append(Word(name, declared, attributes, element.sourceline, self.length))
        self.pieces[-1].word = self.words[-1]

    def _end(self, name: str) -> None:
        if name in _HEADER_FIELDS and self.header_field is not None:
            self.metadata[name] = " ".join("".join(self.header_field).split())
            self.header_field = None
        if len(self.path) == self.word_depth:
            self.word_depth, self.words[-1].end = 0, self.length
        elif len(self.path) == self.unread_depth:
            self.unread_depth = 0
        elif name == "s" and not self.unread_depth:
            self.sentence = None
        self.path.pop()

    def _add_space(self, parts_words: bool) -> None:
        """Across `<lb break="no"/>` a word goes on, whatever white space or hyphen is around it."""
        if parts_words:
            self.text.append(" ")
            self.length += 1
            return
        self.joins = True
        for piece in reversed(self.pieces):
            if not piece.text:
                continue
            kept = piece.text.rstrip().removesuffix("-")
            if piece.at + len(piece.text) == self.length and kept != piece.text:
                place = next(
                    i for i in range(len(self.pieces) - 1, -1, -1) if self.pieces[i] is piece
                )
                self.length = piece.at + len(kept)
                self.pieces.insert(place + 1, Piece(escaped(piece.text[len(kept) :]), 0))
                piece.xml, piece.text, self.text[-1] = escaped(kept), kept, kept
                for later in self.pieces[place + 1 :]:
                    later.at = self.length
            return

    def _add_text(self, text: str) -> None:
        self.size += len(text)
        if self.header_field is not None:
            self.header_field.append(text)
        in_choice = self.path[-1:] in (["choice"], ["subst"], ["app"]) and text.isspace()
        if self.unread_depth or in_choice:
            read = ""
        else:
            read = text.lstrip() if self.joins or not (self.length or self.word_depth) else text
        if len(read) < len(text):
            self.pieces.append(Piece(escaped(text[: len(text) - len(read)]), self.length))
        if read:
            self.pieces.append(Piece(escaped(read), self.length, read))
            self.text.append(read)
            self.length, self.joins = self.length + len(read), False

    def flush(self) -> Iterator[Item]:
        pieces, words, text = self.pieces, self.words, "".join(self.text)
        size, self.size, self.length = self.size, 0, 0
        self.pieces, self.words, self.text = [], [], []
        spans, elements = _word_spans(text, words)
        if not spans:
            if pieces:
                yield Markup("".join(piece.xml for piece in pieces))
            return
        from esc_cli.text.sentences import sentence_starts

        forms = [" ".join(text[start:end].split()) for start, end in spans]
        places = _spaced(forms, spans, elements)
        starts = [0] if self.sentence is not None else sentence_starts(forms, places)
        starts = [i for i in starts if not (i and elements[i] and elements[i] is elements[i - 1])]
        shares = shared_out(pieces, [spans[first][0] for first in starts[1:]])
        for (first, stop), share in zip(
            itertools.pairwise([*starts, len(spans)]), shares, strict=True
        ):
            part = Part(share, spans[first:stop], elements[first:stop], self.prefix)
            sentence = self._sentence(forms[first:stop], places[first:stop], part)
            sentence.size, size = size, 0
            yield sentence

    def _sentence(self, words: list[str], places: list[tuple[int, int]], part: Part) -> Sentence:
        fields = dict(self.sentence or {})
        name = fields.pop("xml:id", "") or f"{self.document}.s{self.count:03d}"
        limits.check_words(words, self.source, next((w.line for w in part.words if w), None))
        sentence = Sentence(name, words, [], self.document, needs="targets", source=part)
        sentence.spans = [(start - places[0][0], end - places[0][0]) for start, end in places]
        gaps = (" " * (one[0] - before[1]) for before, one in itertools.pairwise(places))
        sentence.text = words[0] + "".join(map(str.__add__, gaps, words[1:]))
        sentence.metadata, sentence.fields = self.metadata, fields
        sentence.starts_document, self.starts_document = self.starts_document, False
        sentence.starts_paragraph, self.starts_paragraph = self.starts_paragraph, False
        sentence.analysis = part.analysis() if any(part.words) else None
        for index, word in enumerate(part.words):
            if word and (not index or word is not part.words[index - 1]):
                _add_target(sentence, part, index, word, self.source)
        self.count += 1
        return sentence


def _is_target(word: Word) -> bool:
    return (
        "sense" in word.attributes
        or "skipped" in word.attributes
        or "esc_skipped" in word.attributes
    )


def _word_spans(text: str, words: list[Word]) -> tuple[list[tuple[int, int]], list[Word | None]]:
    """An element is one word, unless esc has put it around several. Text outside them is cut."""
    spans: list[tuple[int, int]] = []
    elements: list[Word | None] = []

    def cut(start: int, end: int, word: Word | None) -> None:
        own = word_spans(part := text[start:end])
        found = [(start + left, start + right) for left, right in divided(part, own)]
        if word and found and not (_is_target(word) and len(text[start:end].split()) > 1):
            found = [(found[0][0], found[-1][1])]
        spans.extend(found)
        elements.extend([word] * len(found))

    whole: list[Word] = []
    for word in words:
        if whole and word.attributes.get("part") in ("M", "F") and "part" in whole[-1].attributes:
            whole[-1].end = word.end
        else:
            whole.append(word)
    done = 0
    for word in whole:
        cut(done, word.start, None)
        cut(word.start, word.end, word)
        done = word.end
    cut(done, len(text), None)
    return spans, elements


def _spaced(
    forms: list[str], spans: list[tuple[int, int]], elements: list[Word | None]
) -> list[tuple[int, int]]:
    """Spans in a text with single spaces, also between elements that some files run together."""
    places, size = [], 0
    for index, form in enumerate(forms):
        if index:
            before, word = elements[index - 1], elements[index]
            apart = before and word and before is not word and not _CLITIC.match(form)
            size += spans[index][0] > spans[index - 1][1] or bool(apart and form[0].isalnum())
        places.append((size, size + len(form)))
        size += len(form)
    return places


def _add_target(sentence: Sentence, part: Part, first: int, word: Word, source: str) -> None:
    values = {
        key: value for key, value in word.attributes.items() if key not in ("lemma", "pos", "part")
    }
    count, lemma, pos = (values.pop(name, None) for name in LEXEME)
    stop = first + 1
    while stop < len(part.words) and part.words[stop] is word:
        stop += 1
    target = Target(sentence.target_id(first), "", "", first, stop, line=word.line, numbered=True)
    SPELLING.take(target, values)
    if not (target.sense or target.skipped):
        return
    if count is not None:
        target.stop = first + int(count) if re.fullmatch("[1-9][0-9]{0,5}", count) else first
    if not first < target.stop <= len(part.words) or (
        sentence.targets and first < sentence.targets[-1].stop
    ):
        raise InputError(
            source, word.line, "this target overlaps another, or runs past its sentence"
        )
    implied = misc.implied_lexeme(sentence, sentence.analysis or [], target)
    if stop > first + 1:
        implied = word.attributes.get("lemma", implied[0]), word.attributes.get("pos", implied[1])
    target.lemma, target.pos = lemma or implied[0], pos or implied[1]
    sentence.targets.append(target)


_PROLOG = r"(<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(\[.*?\])?\s*>\s*)*+"
_ROOT = rf"(?s)(\ufffd\ufffd)?{_PROLOG}<(\w+:)?(TEI|teiCorpus|bncDoc)\b"
FORMAT = Format("tei", (".tei", ".xml"), starts_with(_ROOT), read)
