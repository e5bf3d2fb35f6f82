"""CoNLL-U. Senses go into MISC, on the first word of a target, and all else is left as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from esc_cli import limits
from esc_cli.document import Analysis, Item, Pause, Sentence
from esc_cli.errors import InputError
from esc_cli.formats import misc
from esc_cli.formats.base import Format, Options, Writer, cannot_merge, starts_with
from esc_cli.formats.values import as_strings
from esc_cli.inventory.base import normal_pos
from esc_cli.io.source import Source

_STANDARD = tuple("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split())
_UNIVERSAL = {tag: tag for tag in "ADP AUX CCONJ DET INTJ NUM PART PRON PROPN PUNCT".split()}
_UNIVERSAL |= {
    "SCONJ": "SCONJ",
    "SYM": "SYM",
    "X": "X",
    ".": "PUNCT",
    "PRT": "ADP",
    "CONJ": "CCONJ",
}
_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_COMMENT = re.compile(r"#\s*([^=]*)(=(.*))?", re.DOTALL)
_COLUMNS, _MARKED, _METADATA = "global.columns", "sense_targets", "meta::"
_RESERVED = ("sent_id", "text", "newdoc", "newdoc id", "newpar", _COLUMNS, _MARKED)

_Row = dict[str, str]


@dataclass
class _Block:
    """A sentence's lines: comments as they are, and the others as cells by column."""

    columns: tuple[str, ...] = _STANDARD
    lines: list[str | _Row] = field(default_factory=list)
    words: list[_Row] = field(default_factory=list)
    """Without ranges such as `1-2` and empty nodes such as `5.1`."""
    word_lines: list[int] = field(default_factory=list)
    line: int = 0
    size: int = 0
    file: str = ""


def read(source: Source, options: Options) -> Iterator[Item]:
    count, documents, document = 0, 0, options.document
    for block in _blocks(source):
        if isinstance(block, Pause):
            yield block
            continue
        words = [row["FORM"] for row in block.words]
        limits.check_words(words, source.name, block.line)
        sentence = Sentence("", words, [], source=block, size=block.size, needs="targets")
        _read_comments(sentence, block)
        if sentence.starts_document:
            document = sentence.document or options.document + f".{documents}" * bool(documents)
        documents += sentence.starts_document or not count
        sentence.id, sentence.document = sentence.id or f"{document}.s{count:03d}", document
        if options.merged_from and (sentence.starts_document or not count):
            _name_document(sentence, block, options.merged_from)
        sentence.text, sentence.spans = _text(block)
        sentence.analysis = [_analysis(row) for row in block.words]
        _read_targets(sentence, block, source.name)
        yield sentence
        count += 1


def _blocks(source: Source) -> Iterator[_Block | Pause]:
    block = _Block(file=source.name)
    for number, line in source.lines():
        if line is None:
            yield Pause()
        elif line.strip():
            try:
                _add_line(block, line, number)
            except ValueError as error:
                raise InputError(source.name, number, str(error)) from None
            if len(block.lines) > 2 * limits.MAX_SENTENCE_WORDS:
                raise limits.too_many_words(source.name, block.line)
        elif block.words:
            yield block
            block = _Block(block.columns, file=source.name)
    if block.lines:
        yield block


def _add_line(block: _Block, line: str, number: int) -> None:
    block.line, block.size = block.line or number, block.size + len(line)
    if line.startswith("#") and (block.columns[0] != "FORM" or "\t" not in line):
        name, value = _comment(line)
        if name == _COLUMNS:
            block.columns = tuple(value.split())
            if "FORM" not in block.columns or len(set(block.columns)) < len(block.columns):
                raise ValueError(f"{_COLUMNS} must name FORM, and no column twice")
        else:
            block.lines.append(line)
        return
    cells = line.rstrip().split("\t")
    row = dict(zip(block.columns, cells, strict=False))
    word = row.setdefault("ID", str(len(block.words) + 1))
    if len(cells) != len(block.columns) or not _NUMBER.fullmatch(word) or not row["FORM"].strip():
        count = len(block.columns)
        raise ValueError(f"expected {count} columns, separated by tabs, with a number and a word")
    if word.isdecimal():
        if word == "1" and block.words:
            raise ValueError("word 1 starts a sentence, so a blank line must come before it")
        block.words.append(row)
        block.word_lines.append(number)
    block.lines.append(row)


def _comment(line: str) -> tuple[str, str]:
    """Its name and value. One without `=` is a name alone."""
    match = _COMMENT.match(line)
    assert match
    return " ".join(match[1].split()), (match[3] or "").strip()


def _read_comments(sentence: Sentence, block: _Block) -> None:
    """The document's are those named so, and those between `newdoc` and the sentence's own."""
    comments = [_comment(line) for line in block.lines if isinstance(line, str)]
    names = [name for name, _ in comments]
    sentence.starts_document = "newdoc" in names or "newdoc id" in names
    of_document = False
    for name, value in comments:
        if name in _RESERVED or name.startswith("newpar "):
            of_document = name.startswith("newdoc")
            sentence.starts_paragraph |= name.startswith("newpar")
            if name == "newdoc id":
                sentence.document = value
            elif name == "sent_id":
                sentence.id = value
            elif name == _MARKED:
                sentence.needs = None
            if name != "newpar id":
                continue
        bare = name.removeprefix(_METADATA).removeprefix("newdoc ")
        if sentence.starts_document and (of_document or bare != name):
            sentence.metadata[bare] = value
        elif name:
            sentence.fields[name] = value


def _name_document(sentence: Sentence, block: _Block, file: str) -> None:
    """Where files are joined, comments have to say what the file's name did."""
    added = [] if sentence.starts_document else [f"# newdoc id = {_one_line(sentence.document)}"]
    if "file" not in sentence.metadata:
        added.append(f"# {_METADATA}file = {_one_line(file)}")
    opens = (isinstance(one, str) and _comment(one)[0].startswith("newdoc") for one in block.lines)
    place = next((index + 1 for index, found in enumerate(opens) if found), 0)
    block.lines[place:place] = added


def _analysis(row: _Row) -> Analysis:
    cells = (row.get(column, "_") for column in ("LEMMA", "UPOS", "XPOS", "DEPREL"))
    return Analysis(*("" if cell == "_" else cell for cell in cells))


def _text(block: _Block) -> tuple[str, list[tuple[int, int]]]:
    parts, spans, size, glued_until, range_glued = [], [], 0, 0, False
    for row in block.lines:
        if isinstance(row, str):
            continue
        glued = "SpaceAfter=No" in row.get("MISC", "").split("|")
        if "-" in row["ID"]:
            glued_until, range_glued = int(row["ID"].partition("-")[2]), glued
        elif row["ID"].isdecimal():
            number = int(row["ID"])
            glued = glued or number < glued_until or (number == glued_until and range_glued)
            spans.append((size, size + len(row["FORM"])))
            parts.append(row["FORM"] + ("" if glued else " "))
            size += len(parts[-1])
    return "".join(parts)[: spans[-1][1] if spans else 0], spans


def _read_targets(sentence: Sentence, block: _Block, source: str) -> None:
    numbers = {row["ID"]: index for index, row in enumerate(block.words)}
    for index, row in enumerate(block.words):
        if "Sense" in row.get("MISC", ""):
            try:
                misc.add_target(sentence, index, misc.parse(row["MISC"]), numbers)
            except ValueError as error:
                raise InputError(source, block.word_lines[index], str(error)) from None
    for target in sentence.targets:
        target.line = block.word_lines[target.first]


@dataclass
class ConlluWriter(Writer):
    _columns: tuple[str, ...] = ()

    def _header(self, sentence: Sentence) -> str:
        """The first sentence decides the columns."""
        block = sentence.source if isinstance(sentence.source, _Block) else _Block()
        columns = block.columns + ("MISC",) * ("MISC" not in block.columns)
        if self._columns:
            if not set(columns) <= set(self._columns):
                raise cannot_merge(
                    block.file or sentence.metadata.get("file"), "columns of its own"
                )
            return ""
        self._columns = columns
        declared = block.columns is not _STANDARD
        return f"# {_COLUMNS} = {' '.join(columns)}\n" * declared

    def sentence(self, sentence: Sentence) -> str:
        opening = self._header(sentence)
        given = isinstance(sentence.source, _Block)
        block = sentence.source if isinstance(sentence.source, _Block) else _block(sentence)
        analysis = [_analysis(row) for row in block.words]
        cells = {}
        for target in sentence.targets:
            row = block.words[target.first]
            entries = misc.parse(row.get("MISC", "_"))
            beside = misc.own_fields(target)
            if given:
                beside = misc.theirs(entries) if target.found else target.fields or {}
            named = misc.needs_id(sentence, target, given)
            last = block.words[target.stop - 1]["ID"]
            ours = misc.entries_of(sentence, analysis, target, self.top_k, last, beside, named)
            stale = misc.OURS - beside.keys()
            if {name: entries[name] for name in stale & entries.keys()} == ours:
                continue
            kept = row.get("MISC", "_").split("|")
            kept = [one for one in kept if one != "_" and one.partition("=")[0] not in stale]
            cells[id(row)] = "|".join(kept + misc.spell(ours if given else beside | ours)) or "_"
        lines = (
            one if isinstance(one, str) else self._line(one, cells.get(id(one)))
            for one in block.lines
        )
        return opening + "".join(f"{line}\n" for line in lines) + "\n"

    def _line(self, row: _Row, changed: str | None) -> str:
        row = row | {"MISC": changed} if changed else row
        return "\t".join([row.get(column, "_") for column in self._columns])


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _block(sentence: Sentence) -> _Block:
    text, spans = sentence.layout()
    block = _Block(lines=[f"# {line}".rstrip() for line in _comments(sentence, text)])
    for index, word in enumerate(misc.word_analysis(sentence)):
        universal = _UNIVERSAL.get(word.pos) or normal_pos(word.pos) or ""
        glued = index + 1 < len(spans) and spans[index][1] == spans[index + 1][0]
        cells = {
            "ID": str(index + 1),
            "FORM": _one_line(sentence.words[index]),
            "LEMMA": word.lemma,
            "UPOS": universal,
            "XPOS": word.fine or ("" if word.pos in (universal, *_UNIVERSAL) else word.pos),
            "MISC": "SpaceAfter=No" * glued,
        }
        block.words.append({column: cell or "_" for column, cell in cells.items()})
    if not block.words:  # The format has no empty sentence.
        block.words.append({"ID": "1", "FORM": "_"})
    block.lines += block.words
    return block


def _comments(sentence: Sentence, text: str) -> Iterator[str]:
    def legal(name: str) -> str:
        return _one_line(name.replace("=", "_")) or "_"

    if sentence.starts_document:
        yield f"newdoc id = {_one_line(sentence.document)}"
        for name, value in as_strings(sentence.metadata, (), legal).items():
            yield f"{_METADATA}{name} = {_one_line(value)}"
    if sentence.starts_paragraph:
        yield "newpar"
    yield f"sent_id = {_one_line(sentence.id)}"
    yield f"text = {_one_line(text)}"
    if sentence.needs != "targets":
        yield f"{_MARKED} = given"
    for name, value in as_strings(sentence.fields, _RESERVED, legal).items():
        yield f"{name} = {_one_line(value)}"


_START = (
    r"(#[^\r\n]*[\r\n]+)*+\d+(-\d+)?(\t[^\t\r\n]*){9}"
    r"|#\s*(sent_id|text\s*=|newdoc|global\.columns)"
)
FORMAT = Format(
    "conllu", (".conllu", ".conllup"), starts_with(_START), read, ConlluWriter, analysed=True
)
