"""CoNLL-U. Senses go into MISC, on the first word of a target, and all else is left as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from esc_cli import limits
from esc_cli.document import Analysis, Item, Pause, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats import raganato
from esc_cli.formats.base import Format, Options, Writer, starts_with
from esc_cli.formats.fields import read_confidence, spelled, spelled_ranking
from esc_cli.inventory.base import normal_pos
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element

_ID, _FORM, _LEMMA, _UPOS, _XPOS, _DEPREL, _MISC = 0, 1, 2, 3, 4, 7, 9
_OURS = ("Sense", "SenseConfidence", "SenseEnd", "SenseRanking", "SenseSkipped")
_UNIVERSAL = {".": "PUNCT", "PRT": "ADP", "CONJ": "CCONJ", "": "_"}


@dataclass
class _Block:
    """A sentence's lines. A comment is a row of one field."""

    rows: list[list[str]] = field(default_factory=list)
    line: int = 0

    @property
    def words(self) -> list[list[str]]:
        """Without ranges such as `1-2` and empty nodes such as `5.1`."""
        return [row for row in self.rows if row[_ID].isdecimal()]

    def comment(self, name: str) -> str | None:
        found = (re.fullmatch(rf"#\s*{name}\s*=(.*)", row[0]) for row in self.rows if len(row) == 1)
        return next((match[1].strip() for match in found if match), None)


def read(source: Source, options: Options) -> Iterator[Item]:
    count, document = 0, options.document
    for block in _blocks(source):
        if isinstance(block, Pause):
            yield block
            continue
        document = block.comment("newdoc id") or document
        rows = block.words
        words = [row[_FORM] for row in rows]
        limits.check_words(words, source.name, block.line)
        name = "_".join((block.comment("sent_id") or f"{document}.s{count:03d}").split())
        sentence = Sentence(name, words, [], document, source=block)
        sentence.text, sentence.spans = _text(block)
        sentence.analysis, sentence.needs = [_analysis(row) for row in rows], "targets"
        _keep_senses(sentence, rows)
        for target in sentence.targets:
            target.line = block.line
        yield sentence
        count += 1


def _blocks(source: Source) -> Iterator[_Block | Pause]:
    block = _Block()
    for number, line in source.lines():
        if line is None:
            yield Pause()
        elif line.strip():
            row = [line] if line.startswith("#") else line.rstrip().split("\t")
            if line[0] != "#" and (
                len(row) != 10
                or not re.fullmatch(r"\d+([-.]\d+)?", row[_ID])
                or not row[_FORM].strip()
            ):
                problem = (
                    "expected 10 columns, separated by tabs, starting with a number and a word"
                )
                raise InputError(source.name, number, problem)
            if len(block.rows) > 2 * limits.MAX_SENTENCE_WORDS:
                raise limits.too_many_words(source.name, block.line)
            block.rows.append(row)
            block.line = block.line or number
        elif block.words:
            yield block
            block = _Block()
    if block.rows:
        yield block


def _analysis(row: list[str]) -> Analysis:
    given = (
        "" if row[column] == "_" else row[column] for column in (_LEMMA, _UPOS, _XPOS, _DEPREL)
    )
    return Analysis(*given)


def _text(block: _Block) -> tuple[str, list[tuple[int, int]]]:
    parts, spans, size, glued_until, range_glued = [], [], 0, 0, False
    for row in block.rows:
        glued = len(row) > 1 and "SpaceAfter=No" in row[_MISC].split("|")
        if len(row) > 1 and "-" in row[_ID]:
            glued_until, range_glued = int(row[_ID].partition("-")[2]), glued
        elif row[_ID].isdecimal():
            number = int(row[_ID])
            glued = glued or number < glued_until or (number == glued_until and range_glued)
            spans.append((size, size + len(row[_FORM])))
            parts.append(row[_FORM] + ("" if glued else " "))
            size += len(parts[-1])
    return "".join(parts)[: spans[-1][1] if spans else 0], spans


def _keep_senses(sentence: Sentence, rows: list[list[str]]) -> None:
    """A sense in the input stands, also on a word that the finder passes over."""
    places = {row[_ID]: index for index, row in enumerate(rows)}
    for index, row in enumerate(rows):
        misc = dict(entry.partition("=")[::2] for entry in row[_MISC].split("|"))
        if misc.get("Sense"):
            stop = max(index, places.get(misc.get("SenseEnd", ""), index)) + 1
            lemma = "_".join(one[_LEMMA] for one in rows[index:stop])
            target = Target(f"{sentence.id}.t{index:03d}", lemma, row[_UPOS], index, stop)
            target.sense = misc["Sense"].replace("\\p", "|")
            target.confidence = read_confidence(misc.get("SenseConfidence"))
            sentence.targets.append(target)


class ConlluWriter(Writer):
    def sentence(self, sentence: Sentence) -> str:
        block = sentence.source if isinstance(sentence.source, _Block) else _block(sentence)
        words = block.words
        for target in sentence.targets:
            if target.kept and block is sentence.source:
                continue
            row = words[target.first]
            kept = [
                one for one in row[_MISC].split("|") if one.partition("=")[0] not in (*_OURS, "_")
            ]
            values = (
                target.sense,
                spelled(target.confidence) if target.sense else None,
                words[target.stop - 1][_ID] if target.stop - target.first > 1 else None,
                spelled_ranking(target, ",") if self.top_k > 1 else None,
                target.skipped,
            )
            ours = [
                f"{k}={_one_line(v)}".replace("|", "\\p")
                for k, v in zip(_OURS, values, strict=True)
                if v
            ]
            row[_MISC] = "|".join(kept + ours)
        return "".join("\t".join(row) + "\n" for row in block.rows) + "\n"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _block(sentence: Sentence) -> _Block:
    text, spans = sentence.layout()
    analysis = list(sentence.analysis or [Analysis()] * len(spans))
    if isinstance(sentence.source, Element):
        analysis = raganato.analysis(sentence.source)
    for target in sentence.targets:
        if target.stop - target.first == 1:
            analysis[target.first] = Analysis(
                target.lemma,
                "PROPN" if target.proper else normal_pos(target.pos) or "X",
            )
    rows = [[f"# sent_id = {_one_line(sentence.id)}"], [f"# text = {_one_line(text)}"]]
    for index, (word, (lemma, pos, _, _)) in enumerate(zip(sentence.words, analysis, strict=True)):
        glued = index + 1 < len(spans) and spans[index][1] == spans[index + 1][0]
        fields = [_one_line(value) or "_" for value in (word, lemma, _UNIVERSAL.get(pos, pos))]
        rows.append([str(index + 1), *fields, *"_____", "SpaceAfter=No" if glued else "_"])
    return _Block(rows)


_START = (
    r"(#[^\r\n]*[\r\n]+)*+\d+(-\d+)?(\t[^\t\r\n]*){9}"
    r"|#\s*(sent_id|text\s*=|newdoc|global\.columns)"
)
FORMAT = Format("conllu", (".conllu",), starts_with(_START), read, ConlluWriter)
