"""Neighbouring sentences that a model reads together."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

from esc_cli.document import Sentence, Target
from esc_cli.engine.question import Question, WordStates
from esc_cli.inventory.base import Sense
from esc_cli.text.spelling import as_read


class Passage:
    """Consecutive sentences of one document, of at most `limit` words unless there is only one.

    The text alone decides where a passage ends, so no answer depends on a filter or a batch.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.sentences: list[Sentence] = []
        self._size = 0
        self.states: WordStates | None = None
        self._starts: dict[int, int] = {}

    def takes(self, sentence: Sentence) -> bool:
        if not self.sentences:
            return True
        last = self.sentences[-1]
        related = sentence.document == last.document and not (sentence.isolated or last.isolated)
        fits = self._size + len(sentence.words) <= self.limit
        return fits and related and bool(sentence.document) and not sentence.starts_document

    def add(self, sentence: Sentence) -> None:
        self._starts[id(sentence)] = self._size
        self.sentences.append(sentence)
        self._size += len(sentence.words)

    @functools.cached_property
    def words(self) -> list[str]:
        """As a model reads them. No sentence may be added afterwards."""
        return list(map(as_read, itertools.chain(*[one.words for one in self.sentences])))

    def question(self, sentence: Sentence, target: Target, senses: Sequence[Sense]) -> Question:
        start = self._starts[id(sentence)]
        first, stop = start + target.first, start + target.stop
        return Question(
            self.words, first, stop, senses, target.proper, not target.first, self.states
        )


def passages(sentences: Iterable[Sentence], limit: int) -> Iterator[Passage]:
    passage = Passage(limit)
    for sentence in sentences:
        if not passage.takes(sentence):
            yield passage
            passage = Passage(limit)
        passage.add(sentence)
    if passage.sentences:
        yield passage
