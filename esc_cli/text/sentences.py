"""A stream of text to sentences of words, with their offsets."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterable, Iterator

from sentencex import get_sentence_boundaries

from esc_cli import limits
from esc_cli.document import Pause, Sentence
from esc_cli.text.hyphens import divided
from esc_cli.text.tokens import LINE_END_HYPHEN, word_spans

_BLOCK = 5000
"""Words that are split at a time. A sentence with no end in sight is cut after so many."""
_MAX_GAP = 1000
"""More white space than this ends a paragraph."""

_ENCLOSING = frozenset([*"\"'“”‘’«»()[]{}_*", "**", "``", "''"])
_LINE_END = re.compile(r"\r\n?|[\n\x85\u2028]")
_BROKEN = re.compile(rf"{LINE_END_HYPHEN}\Z")
_OPEN_END = re.compile(rf"(?:{LINE_END_HYPHEN}|[-‐\u00ad][ \t]{{1,20}})\Z")
_ALWAYS_ENDS = re.compile(r"[\f\u2029]")


def split_sentences(
    pieces: Iterable[str], source: str, by_line: bool = False
) -> Iterator[Sentence | Pause]:
    """Sentences without ids or targets. An empty piece means that a pipe has fallen silent."""
    splitter = _Splitter(source, by_line)
    for piece in pieces:
        if piece:
            yield from splitter.feed(piece)
        else:
            yield from splitter.pause()
            yield Pause()
    yield from splitter.feed("\n\n")
    yield from splitter.take(len(splitter.spans), whole=True)


class _Splitter:
    """Its result does not depend on how the text is cut into pieces."""

    def __init__(self, source: str, by_line: bool) -> None:
        self.source, self.by_line = source, by_line
        self.text = ""
        self.base = 0
        """Where `text` starts in the source. Other positions are in the source, too."""
        self.read = 0
        """How far words have been cut."""
        self.line = 1
        self.spans: list[tuple[int, int]] = []
        self.new_paragraph = not by_line

    def feed(self, piece: str) -> Iterator[Sentence]:
        self.text += piece
        fresh = self.text[self.read - self.base :]
        unfinished = self._unfinished(fresh)
        fresh = fresh[: len(fresh) - len(unfinished)]
        for start, end in divided(fresh, word_spans(fresh, self.by_line)):
            if end - start > limits.MAX_WORD_CHARACTERS:
                raise limits.too_long_word(self.source, self.line + fresh.count("\n", 0, start))
            spans = self.spans
            gap = self.read + start - spans[-1][1] if spans else 0
            spaced = gap == 1 and start and fresh[start - 1] == " "
            if gap > 0 and not spaced and self._parted(self.read + start):
                yield from self._end_paragraph()
            elif len(spans) >= _BLOCK:
                yield from self.take(len(spans), whole=False) or self.take(len(spans), whole=True)
            self.spans.append((self.read + start, self.read + end))
        self.read += len(fresh)
        self.line += fresh.count("\n")
        if len(unfinished) > limits.MAX_WORD_CHARACTERS:
            raise limits.too_long_word(self.source, self.line)
        if self.spans and self._parted(self.read):
            yield from self._end_paragraph()
        keep = self.spans[0][0] if self.spans else self.read
        self.text, self.base = self.text[keep - self.base :], keep

    def _unfinished(self, fresh: str) -> str:
        """The last word, if more of it may come: also after a hyphen at the end of a line."""
        if fresh[-1].isspace() and (self.by_line or not _OPEN_END.search(fresh[-110:])):
            return ""
        start = _last_word(fresh, len(fresh))
        while not self.by_line and _BROKEN.search(fresh, max(0, start - 110), start):
            start = _last_word(fresh, start)
        return fresh[start:]

    def _end_paragraph(self) -> list[Sentence]:
        sentences = self.take(len(self.spans), whole=True)
        self.new_paragraph = not self.by_line
        return sentences

    def pause(self) -> list[Sentence]:
        """All that looks finished: a last sentence does if it ends a line with a full stop."""
        if not self.spans:
            return []
        words = (self._slice(*span) for span in reversed(self.spans))
        last = next((word for word in words if word not in _ENCLOSING), "")
        after = self._slice(self.spans[-1][1], self.base + len(self.text))
        return self.take(len(self.spans), whole=last in ".?!" and after.isspace() and "\n" in after)

    def take(self, count: int, whole: bool) -> list[Sentence]:
        """The sentences among the first `count` words; the last one only if it is `whole`."""
        spans = self.spans[:count]
        held, base = self.text, self.base
        words = [held[start - base : end - base] for start, end in spans]
        starts = [0] if self.by_line else sentence_starts(words, spans)
        stops = [*starts[1:], count] if whole and count else starts[1:]
        sentences = []
        for first, stop in zip(starts, stops, strict=False):
            offset = spans[first][0]
            local = [(start - offset, end - offset) for start, end in spans[first:stop]]
            text = self._slice(offset, spans[stop - 1][1])
            sentences.append(
                Sentence("", words[first:stop], [], text=text, spans=local, offset=offset)
            )
            sentences[-1].starts_paragraph, self.new_paragraph = self.new_paragraph, False
        del self.spans[: stops[-1] if stops else 0]
        return sentences

    def _slice(self, start: int, end: int) -> str:
        return self.text[start - self.base : end - self.base]

    def _parted(self, position: int) -> bool:
        """Whether a paragraph ends between the last word and `position`."""
        gap = self._slice(self.spans[-1][1], position)
        breaks = len(_LINE_END.findall(gap))
        return breaks > (not self.by_line) or len(gap) > _MAX_GAP or bool(_ALWAYS_ENDS.search(gap))


def _last_word(text: str, end: int) -> int:
    """Where the last run of characters other than white space starts, before `end`."""
    while end and text[end - 1].isspace():
        end -= 1
    while end and not text[end - 1].isspace():
        end -= 1
    return end


def sentence_starts(words: list[str], spans: list[tuple[int, int]]) -> list[int]:
    """The splitter sees neither line ends nor quotes, so that long quotations are split too."""
    parts, places, size = [], [], 0
    for index, word in enumerate(words):
        gap = " " if index and spans[index][0] > spans[index - 1][1] else ""
        part = gap + ("" if word in _ENCLOSING else word)
        places.append(size + len(gap))
        parts.append(part)
        size += len(part)
    starts = [0]
    for boundary in get_sentence_boundaries("en", "".join(parts))[1:]:
        index = bisect.bisect_left(places, boundary["start_index"])
        while 0 < index < len(words) and words[index - 1] in _ENCLOSING and parts[index][:1] != " ":
            index -= 1  # Back to the quote that opens this sentence.
        if not starts[-1] < index < len(words) or parts[index][:1] != " ":
            continue
        before = words[index - 1]
        after_title = before.endswith(".") and before[0].isupper() and before.count(".") == 1
        if not after_title and not (words[index].islower() and before in _ENCLOSING):
            starts.append(index)
    return starts
