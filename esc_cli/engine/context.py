"""A window of words around a marked target."""

from __future__ import annotations

import itertools
from typing import Literal

from esc_cli.engine.question import Question
from esc_cli.engine.spelling import natural
from esc_cli.engine.vocabulary import Vocabulary

Spelling = Literal["given", "tidied", "natural"]


def flattened(
    vocabulary: Vocabulary, words: list[str], spelling: Spelling = "tidied"
) -> tuple[list[int], list[int]]:
    """The words' token ids, and where each word starts among them, with their end last."""
    if spelling == "natural":
        pieces = list(map(vocabulary.piece, natural(words)))
    else:
        pieces = list(map(vocabulary.word if spelling == "tidied" else vocabulary.untidied, words))
    starts = itertools.accumulate(map(len, pieces), initial=0)
    return list(itertools.chain.from_iterable(pieces)), list(starts)


class Marking:
    """Tokenises a passage once for all its targets, if they are asked one after another."""

    def __init__(
        self, vocabulary: Vocabulary, markers: tuple[str, str], spelling: Spelling = "tidied"
    ) -> None:
        self.vocabulary, self.markers, self.spelling = vocabulary, markers, spelling
        self.opening, self.closing = map(vocabulary.marker, markers)
        self._words: list[str] = []
        self._tokens = flattened(vocabulary, [])

    def context(
        self, question: Question, room: int, reach: int | None = None
    ) -> tuple[list[int], int, int]:
        """At most `room` tokens and `reach` words a side, and where the target starts and stops."""
        words, first, stop = question.words, question.first, question.stop
        if words is not self._words:
            self._words = words
            self._tokens = flattened(self.vocabulary, self._defused(words), self.spelling)
        ids, starts = self._tokens
        reach = reach or len(words)
        room -= len(self.opening) + len(self.closing)
        start, end = starts[first], starts[stop]
        target = ids[start : min(end, start + max(1, room // 2))]
        room = max(0, room - len(target))
        before = start - starts[max(0, first - reach)]
        after = starts[min(len(words), stop + reach)] - end
        before = min(before, max(room // 2, room - after))
        left, right = ids[start - before : start], ids[end : end + min(after, room - before)]
        place = before + len(self.opening)
        return [*left, *self.opening, *target, *self.closing, *right], place, place + len(target)

    def _defused(self, words: list[str]) -> list[str]:
        """A marker made of plain text must not be forged by the corpus."""
        for marker in self.markers if len(self.opening) > 1 else ():
            words = [word.replace(marker, f"{marker[0]} {marker[1:]}") for word in words]
        return words
