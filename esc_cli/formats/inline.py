"""Senses added in place to running text with inline markup, as TEI has it."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from esc_cli.document import Analysis, Sentence, Target
from esc_cli.formats import misc
from esc_cli.formats.markup import SPELLING, XmlSource, escaped, start_tag

LEXEME = ("senseWords", "senseLemma", "sensePos")
"""Attributes for a target that is not just its element's word, lemma and tag."""


@dataclass(slots=True)
class Piece:
    """A tag, a comment or some text."""

    xml: str
    at: int
    """Where it stands in the running text."""
    text: str = ""
    """If it is running text."""
    depth: int = 0
    """1 for a start tag, and -1 for an end tag."""
    word: Word | None = None
    """If it is the start tag of one."""


@dataclass(slots=True)
class Word:
    """A `<w>` or `<pc>`."""

    name: str
    declarations: dict[str, str]
    attributes: dict[str, str]
    line: int | None
    start: int
    end: int = 0


def _cut_at(pieces: list[Piece], places: list[int]) -> Iterator[Piece]:
    """The pieces, with none that runs across one of the sorted `places`."""
    for piece in pieces:
        start, end = piece.at, piece.at + len(piece.text)
        inside = places[bisect.bisect_right(places, start) : bisect.bisect_left(places, end)]
        if not inside:
            yield piece
        for left, right in itertools.pairwise([start, *inside, end]) if inside else ():
            text = piece.text[left - start : right - start]
            yield Piece(escaped(text), left, text)


def shared_out(pieces: list[Piece], places: list[int]) -> list[list[Piece]]:
    """A sentence starts at each place, with the `<w>` that opens there."""
    shares: list[list[Piece]] = [[] for _ in range(len(places) + 1)]
    number = 0
    for piece in _cut_at(pieces, places):
        if piece.text or piece.word:
            reach = max(piece.at, piece.word.end - 1) if piece.word else piece.at
            number = max(number, bisect.bisect_right(places, reach))
        shares[number].append(piece)
    return shares


@dataclass
class Part(XmlSource):
    """A sentence's share of the document. Its tags need not be balanced."""

    pieces: list[Piece]
    spans: list[tuple[int, int]]
    words: list[Word | None]
    prefix: str = ""

    def analysis(self) -> list[Analysis]:
        """An element around several words says nothing of each. `hw` and `c5` are the BNC's."""
        analysis = []
        for _, group in itertools.groupby(self.words, id):
            count = len(members := list(group))
            has = members[0].attributes if members[0] and count == 1 else {}
            lemma, pos = has.get("lemma") or has.get("hw", ""), has.get("c5") or has.get("pos", "")
            analysis += [Analysis(lemma, pos.partition("-")[0] or pos)] * count
        return analysis

    def annotated(self, sentence: Sentence, top_k: int) -> str:
        analysis = self.analysis()
        tags: dict[int, str] = {}
        wrapped: list[tuple[int, int, dict[str, str]]] = []
        for target in sentence.targets:
            word, words = self.words[target.first], self.words[target.first : target.stop]
            count = {"senseWords": str(len(words))} if any(one is not word for one in words) else {}
            if word:
                ours = count | self._attributes(sentence, analysis, target, word, top_k)
                tags[id(word)] = start_tag(word.name, word.declarations | ours)
            else:
                ours = {"lemma": target.lemma, "pos": target.pos} | count
                last = target.first if count else target.stop - 1
                span = self.spans[target.first][0], self.spans[last][1]
                wrapped.append((*span, ours | SPELLING.give(target, top_k, {})))
        pieces = list(_cut_at(self.pieces, sorted({edge for one in wrapped for edge in one[:2]})))
        xml = [tags.get(id(piece.word), piece.xml) for piece in pieces]
        texts = [index for index, piece in enumerate(pieces) if piece.text]
        starts = [pieces[index].at for index in texts]
        for start, end, attributes in wrapped:
            inside = texts[bisect.bisect_left(starts, start) : bisect.bisect_left(starts, end)]
            self._wrap(pieces, xml, inside, attributes)
        return "".join(xml)

    def _attributes(
        self, sentence: Sentence, analysis: list[Analysis], target: Target, word: Word, top_k: int
    ) -> dict[str, str]:
        """Of an element that was there: its own, in their order, and esc's."""
        theirs = word.attributes if target.found else target.fields or {}
        lemma, pos = misc.unimplied_lexeme(sentence, analysis, target)
        if target.stop > target.first + 1 and self.words[target.stop - 1] is word:
            lemma = None if word.attributes.get("lemma") == target.lemma else lemma
            pos = None if word.attributes.get("pos") == target.pos else pos
        ours = SPELLING.give(target, top_k, theirs)
        ours |= {name: value for name, value in (("senseLemma", lemma), ("sensePos", pos)) if value}
        stale = (SPELLING.names | set(LEXEME[1:])).difference(ours, theirs)
        return {key: value for key, value in word.attributes.items() if key not in stale} | ours

    def _wrap(
        self, pieces: list[Piece], xml: list[str], texts: list[int], attributes: dict[str, str]
    ) -> None:
        """In one `<w>` if the markup within is balanced, and otherwise in one for each part."""
        name, first, last = f"{self.prefix}w", texts[0], texts[-1]
        depths = list(itertools.accumulate(piece.depth for piece in pieces[first : last + 1]))
        if min(depths) == depths[-1] == 0:
            xml[first] = start_tag(name, attributes) + xml[first]
            xml[last] += f"</{name}>"
            return
        for index in texts:
            part = {"part": "I" if index == first else "F" if index == last else "M"}
            tag = start_tag(name, (attributes if index == first else {}) | part)
            xml[index] = f"{tag}{xml[index]}</{name}>"
