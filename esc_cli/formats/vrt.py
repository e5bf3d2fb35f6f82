"""Vertical files, as CWB, Sketch Engine and TreeTagger have them: a word a line, between tags."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from esc_cli import limits
from esc_cli.document import Analysis, Item, Markup, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats import misc
from esc_cli.formats.base import Format, Options, Writer, cannot_merge
from esc_cli.formats.markup import own_attributes, start_tag
from esc_cli.formats.tsv import sample_lines
from esc_cli.io.source import Source

_USUAL = ("word", "pos", "lemma")
_OURS = (
    "sense",
    "sense_confidence",
    "sense_synset",
    "sense_supersense",
    "sense_nltk",
    "sense_misc",
)
_DECLARATION = re.compile(r"<!--\s*#vrt positional-attributes:(.*?)-->")
_TAG = re.compile(r"<(/?)([A-Za-z_][\w:.-]*)(\s[^\t]*?)?(/?)>|<[?!][^\t]*>")
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_ENTITY = re.compile(r"&#?\w+;")
_DOCUMENTS, _PARAGRAPHS, _SENTENCES = ("text", "doc"), ("p", "paragraph"), ("s", "sentence")
_UNKNOWN = ("_", "<unknown>", "@card@", "@ord@", "__UNDEF__")
_LONGEST_OPEN_SENTENCE = 5000


@dataclass
class _Block:
    """A sentence's lines: tags as they are, and words as their cells without esc's."""

    columns: tuple[str, ...]
    file: str
    lines: list[str | list[str]] = field(default_factory=list)
    entries: list[dict[str, str]] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    attributes: dict[str, str] | None = None
    """Of the `<s>` that it lies in, if any."""
    size: int = 0


def _is_vertical(head: str) -> bool:
    lines = sample_lines(head)
    rows = [line.split("\t") for line in lines if not _TAG.fullmatch(line.strip())]
    if _DECLARATION.search(head):
        return True
    if not rows or any(re.search(r"<\w+[ >].*<", row[0]) for row in rows):
        return False
    if sum(" " not in row[0].strip() for row in rows) <= 0.9 * len(rows):
        return False
    return _TAG.fullmatch(lines[0].strip()) is not None or (len(rows) > 1 and "pos" in _roles(rows))


def _roles(rows: list[list[str]]) -> tuple[str, ...]:
    """Names for columns that the file does not declare, by what most of their cells are like."""
    from esc_cli.text.given_tags import universal

    names = [f"p{number}" for number in range(1, max(map(len, rows), default=3) + 1)]
    names[0] = "word"
    words = [row for row in rows if row[0][:1].isalpha() and len(row) == len(names)]
    tests: dict[str, Callable[[str, str], bool]] = {
        "pos": lambda word, cell: cell != word and len(cell) < 8 and bool(universal(cell)),
        "lemma": lambda word, cell: cell[:1].lower() == word[0].lower(),
    }
    for role, fits in tests.items():
        free = [index for index, name in enumerate(names) if name == f"p{index + 1}"]
        scores = {index: sum(fits(row[0], row[index]) for row in words) for index in free}
        best = max(scores, key=scores.__getitem__, default=0)
        if best and scores[best] > len(words) / 2:
            names[best] = role
    return tuple(names)


def read(source: Source, options: Options) -> Iterator[Item]:
    reader = _Reader(source, options)
    for number, line in source.lines():
        if line is None:
            yield Pause()
        else:
            yield from reader.line(line, number)
    yield from reader.flush()


class _Reader:
    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options = source.name, options
        head = source.head()
        lines = [line for line in re.split("[\r\n]+", head[:20_000]) if line.strip()]
        declared = _DECLARATION.search(head)
        rows = [line.split("\t") for line in lines if not _TAG.fullmatch(line.strip())]
        self.declared = tuple(declared[1].split()) if declared else _roles(rows)
        self.columns = tuple(name for name in self.declared if name not in _OURS)
        self.block = _Block(self.columns, self.source)
        self.document, self.metadata = options.document, dict[str, str]()
        self.starts_document, self.starts_paragraph = True, False
        self.documents = self.count = 0
        self.announced = False

    def line(self, line: str, number: int) -> Iterator[Item]:
        if not self.announced:
            self.announced = True
            yield Markup(" ".join(self.columns), "open", "vrt", self.source)
        tag = _TAG.fullmatch(line.strip())
        if line.strip() and not tag:
            yield from self._word(line, number)
            return
        closes, name = (tag[1], tag[2]) if tag and not tag[4] else ("", None)
        in_sentence = self.block.attributes is not None
        if name in _SENTENCES and closes and in_sentence:
            self.block.lines.append(line)
            yield from self.flush()
            return
        if name in (*_DOCUMENTS, *_PARAGRAPHS, *_SENTENCES) or not (tag or in_sentence):
            yield from self.flush()
        if tag and name and not closes:
            line = self._enter(name, _attributes(tag[3] or ""), line)
        if self.block.lines or self.block.attributes is not None:
            self._add(line, number, len(line))
        elif not _DECLARATION.fullmatch(line.strip()):
            yield Markup(line + "\n", format="vrt")

    def _enter(self, name: str, attributes: dict[str, str], line: str) -> str:
        self.starts_paragraph |= name in _PARAGRAPHS
        if name in _SENTENCES:
            self.block.attributes = attributes
        elif name in _DOCUMENTS:
            if self.options.merged_from and "file" not in attributes:
                line = line.rstrip()[:-1] + start_tag("", {"file": self.options.merged_from})[1:]
            default = self.options.document + f".{self.documents}" * bool(self.documents)
            given = attributes.pop("id", "")
            self.document, self.metadata = attributes.pop("esc_id", given) or default, attributes
            self.starts_document, self.documents = True, self.documents + 1
        return line

    def _word(self, line: str, number: int) -> Iterator[Item]:
        cells = line.split("\t")
        if "".join(cells[len(self.declared) :]).strip() or not cells[0].strip():
            problem = f"expected a tag, or a word with at most {len(self.declared)} columns in all"
            raise InputError(self.source, number, problem)
        row = dict(zip(self.declared, cells, strict=False))
        entries = misc.parse(_unescaped(row.get("sense_misc", "")))
        for name, column in (("Sense", "sense"), ("SenseConfidence", "sense_confidence")):
            if row.get(column, "_") not in ("", "_"):
                entries[name] = _unescaped(row[column])
        self._add([row.get(name, "_") for name in self.columns], number, len(line))
        block = self.block
        block.entries.append(entries)
        block.word_lines.append(number)
        ends = cells[0] in (".", "?", "!") or len(block.entries) >= _LONGEST_OPEN_SENTENCE
        if ends and block.attributes is None:
            yield from self.flush()

    def _add(self, line: str | list[str], number: int, size: int) -> None:
        self.block.lines.append(line)
        self.block.size += size
        if len(self.block.lines) > 4 * limits.MAX_SENTENCE_WORDS:
            raise limits.too_many_words(self.source, number)

    def flush(self) -> Iterator[Sentence]:
        block, self.block = self.block, _Block(self.columns, self.source)
        if not block.lines:
            return
        fields = block.attributes or {}
        name = fields.pop("id", "") or f"{self.document}.s{self.count:03d}"
        sentence = Sentence(name, [], [], self.document, source=block, size=block.size)
        sentence.needs = None if fields.pop("sense_targets", "") == "given" else "targets"
        sentence.metadata, sentence.fields = self.metadata, fields
        sentence.starts_document, self.starts_document = self.starts_document, False
        sentence.starts_paragraph, self.starts_paragraph = self.starts_paragraph, False
        _read_words(sentence, block)
        limits.check_words(sentence.words, self.source, next(iter(block.word_lines), None))
        numbers = {str(index + 1): index for index in range(len(sentence.words))}
        for index, entries in enumerate(block.entries):
            try:
                misc.add_target(sentence, index, entries, numbers) if entries else None
            except ValueError as error:
                raise InputError(self.source, block.word_lines[index], str(error)) from None
        for target in sentence.targets:
            target.line = block.word_lines[target.first]
        self.count += 1
        yield sentence


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _attributes(text: str) -> dict[str, str]:
    return {name: _unescaped("".join(values)) for name, *values in _ATTRIBUTE.findall(text)}


def _read_words(sentence: Sentence, block: _Block) -> None:
    """Sketch Engine's `<g/>` stands between words that no space parts."""
    parts: list[str] = []
    sentence.spans, size, glued = [], 0, True
    for line in block.lines:
        if isinstance(line, str):
            glued |= line.strip() == "<g/>"
            continue
        word = _unescaped(line[0]).strip()
        parts.append(word if glued else f" {word}")
        size, glued = size + len(parts[-1]), False
        sentence.words.append(word)
        sentence.spans.append((size - len(word), size))
    sentence.text, sentence.analysis = "".join(parts), _analysis(block)


def _analysis(block: _Block) -> list[Analysis]:
    def cell(row: list[str], *names: str) -> str:
        found = (row[block.columns.index(name)] for name in names if name in block.columns)
        value = _unescaped(next(found, "")).strip()
        return "" if value in _UNKNOWN else value

    rows = (line for line in block.lines if isinstance(line, list))
    # Sketch Engine's lempos is a lemma with a letter for its word class, and TreeTagger has `a|b`.
    return [
        Analysis(
            re.sub(r"(?<=.)(-[nvjacdimx]|\|.+)$", "", cell(row, "lemma", "lempos")),
            cell(row, "upos", "pos", "tag", "xpos"),
        )
        for row in rows
    ]


@dataclass
class VrtWriter(Writer):
    """Vertical input keeps its lines and gains columns. Other input gets word, pos and lemma."""

    _columns: tuple[str, ...] = ()
    _open: list[str] = field(default_factory=list)
    """The elements that this writer has opened, outermost first."""
    _document: str | None = None

    def markup(self, markup: Markup) -> str:
        if markup.format != "vrt":
            return ""
        if markup.role == "open":
            return self._close(0) + self._header(tuple(markup.xml.split()), markup.source)
        return markup.xml

    def sentence(self, sentence: Sentence) -> str:
        if isinstance(sentence.source, _Block):
            opening, block = self._header(sentence.source.columns, None), sentence.source
        else:
            opening = self._header(_USUAL, sentence.metadata.get("file")) + self._enter(sentence)
            block = _block(sentence)
        analysis = _analysis(block)
        added = {t.first: self._cells(sentence, analysis, t) for t in sentence.targets}
        lines, index = [], 0
        for line in block.lines:
            if isinstance(line, list):
                line = "\t".join(line + added.get(index, ["_"] * len(_OURS)))
                index += 1
            lines.append(line + "\n")
        return opening + "".join(lines)

    def end(self) -> str:
        return self._header(self._columns or _USUAL, None) + self._close(0)

    def _header(self, columns: tuple[str, ...], file: str | None) -> str:
        if not self._columns:
            self._columns = columns
            return f"<!-- #vrt positional-attributes: {' '.join(columns + _OURS)} -->\n"
        if columns != self._columns:
            raise cannot_merge(file, "columns of its own")
        return ""

    def _enter(self, sentence: Sentence) -> str:
        tags = ""
        if sentence.starts_document or sentence.document != self._document or not self._open:
            # CQPweb takes only letters, digits and underscores.
            attributes = {"id": re.sub(r"[^A-Za-z0-9]", "_", sentence.document)}
            if attributes["id"] != sentence.document:
                attributes["esc_id"] = sentence.document
            attributes |= own_attributes(sentence.metadata, "id", "esc_id")
            tags = self._close(0) + _tag_line("text", attributes) + "\n"
            self._open, self._document = ["text"], sentence.document
        if sentence.starts_paragraph:
            tags += self._close(1) + "<p>\n"
            self._open.append("p")
        return tags

    def _close(self, depth: int) -> str:
        closed, self._open = self._open[depth:], self._open[:depth]
        return "".join(f"</{name}>\n" for name in reversed(closed))

    def _cells(self, sentence: Sentence, analysis: list[Analysis], target: Target) -> list[str]:
        theirs, entry = misc.own_fields(target), target.entry
        named = misc.needs_id(sentence, target, isinstance(sentence.source, _Block))
        ours = misc.entries_of(
            sentence, analysis, target, self.top_k, str(target.stop), theirs, named
        )
        cells = [ours.pop("Sense", None), ours.pop("SenseConfidence", None)]
        cells += [entry.synset, entry.supersense, entry.nltk] if entry else [None] * 3
        return [*map(_cell, cells), _escaped("|".join(misc.spell(theirs | ours))) or "_"]


def _cell(value: str | None) -> str:
    return _escaped(" ".join((value or "").split())) or "_"


def _tag_line(name: str, attributes: dict[str, str]) -> str:
    """CWB knows no character references, and a tag has to stay on its line."""
    return start_tag(name, {key: " ".join(value.split()) for key, value in attributes.items()})


def _block(sentence: Sentence) -> _Block:
    attributes = {"id": sentence.id} | own_attributes(sentence.fields, "id", "sense_targets")
    if sentence.needs != "targets":
        attributes["sense_targets"] = "given"
    block = _Block(_USUAL, "", [_tag_line("s", attributes)])
    for word, (lemma, pos, fine, _) in zip(
        sentence.words, misc.word_analysis(sentence), strict=True
    ):
        block.lines.append([_cell(word), _cell(pos or fine), _cell(lemma)])
    block.lines.append("</s>")
    return block


FORMAT = Format("vrt", (".vrt", ".vert"), _is_vertical, read, VrtWriter, analysed=True)
