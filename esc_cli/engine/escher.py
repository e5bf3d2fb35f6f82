"""ESCHER: the context and the definitions in one input, and the answer as a span of it."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from esc_cli.engine.batching import Floats, Runner, Tokens
from esc_cli.engine.context import Marking
from esc_cli.engine.glosses import hinted_gloss, paper_gloss
from esc_cli.engine.question import Question
from esc_cli.engine.settings import EscherEncoding
from esc_cli.engine.vocabulary import Ids, Vocabulary
from esc_cli.inventory.base import Sense


class Encoded(NamedTuple):
    """An input, with the first and last token of the target and of each definition."""

    tokens: Tokens
    target: tuple[int, int]
    spans: list[tuple[int, int]]


class EscherEncoder:
    """Takes definitions in the order given, and knows nothing of gold labels or chance."""

    def __init__(self, vocabulary: Vocabulary, encoding: EscherEncoding) -> None:
        self.vocabulary, self.encoding = vocabulary, encoding
        self.gloss = functools.lru_cache(maxsize=30_000)(self._gloss)
        self._paper = encoding.glosses == "paper"
        self._marking = Marking(vocabulary, encoding.markers, tidy=not self._paper)
        frame = (vocabulary.pair_before, vocabulary.between, vocabulary.pair_after)
        self._room = encoding.max_length - sum(map(len, frame))
        self._gloss_room = self._room - min(128, self._room // 2)

    def encode(self, question: Question) -> Encoded:
        """One input. The context gives way to the definitions; `groups` makes those fit."""
        return self.beside(question, [self.gloss(sense) for sense in question.senses])

    def beside(self, question: Question, glosses: list[Ids]) -> Encoded:
        """The question's context with these definitions."""
        vocabulary, room = self.vocabulary, self._room - sum(map(len, glosses))
        context, first, stop = self._marking.context(question, room, self.encoding.context_words)
        ids = [*vocabulary.pair_before, *context, *vocabulary.between]
        second, spans = len(ids), []
        for gloss in glosses:
            spans.append((len(ids), len(ids) + len(gloss) - 1))
            ids += gloss
        ids += vocabulary.pair_after
        shift = len(vocabulary.pair_before)
        tokens = Tokens(ids, second if vocabulary.second_type else None)
        return Encoded(tokens, (first + shift, stop + shift - 1), spans)

    def groups(self, senses: Sequence[Sense]) -> Iterator[range]:
        """Split candidates into runs that each fit one input beside some context."""
        most = self.encoding.glosses_per_input or len(senses)
        most = -(-len(senses) // -(-len(senses) // most))  # Even groups, so none is a lone sense.
        start = used = 0
        for index, sense in enumerate(senses):
            size = len(self.gloss(sense))
            if index - start == most or used + size > self._gloss_room:
                yield range(start, index)
                start, used = index, 0
            used += size
        yield range(start, len(senses))

    def _gloss(self, sense: Sense) -> Ids:
        room = min(self._gloss_room, self.encoding.gloss_tokens or self._gloss_room)
        if self._paper:
            return self.vocabulary.text(paper_gloss(sense))[:room]
        words = hinted_gloss(sense).rstrip(".").split()[:room]
        ids = [token for word in words for token in self.vocabulary.untidied(word)]
        return (*ids[: room - 1], self.vocabulary.word(".")[-1])


class Escher:
    """A `Scorer`. Its network gives each token a start logit, an end logit and maybe its state."""

    def __init__(self, encoder: EscherEncoder, runner: Runner) -> None:
        self.encoder, self.runner = encoder, runner
        self._parts = functools.lru_cache(maxsize=8_000)(self._divide)
        self._ones = np.ones(encoder.encoding.max_length, np.float32)

    def __call__(self, questions: Sequence[Question]) -> list[Floats]:
        scores: list[Floats] = [np.empty(len(question.senses)) for question in questions]
        inputs, places = [], []
        for question, row in zip(questions, scores, strict=True):
            for members, glosses in self._parts(tuple(question.senses)):
                inputs.append(self.encoder.beside(question, glosses))
                places.append((row, members))
        for index, states in self.runner([encoded.tokens for encoded in inputs]):
            row, members = places[index]
            for member, score in zip(members, self._scores(inputs[index], states), strict=True):
                row[member] = score
        return scores

    def _divide(self, senses: tuple[Sense, ...]) -> list[tuple[list[int], list[Ids]]]:
        """For each input: which candidates it shows, and their definitions."""
        order = _reading_order(senses)
        groups = self.encoder.groups([senses[index] for index in order])
        parts = (order[group.start : group.stop] for group in groups)
        return [(part, [self.encoder.gloss(senses[index]) for index in part]) for part in parts]

    def _scores(self, encoded: Encoded, states: Floats) -> list[float]:
        scores = [states.item(first, 0) + states.item(last, 1) for first, last in encoded.spans]
        if weight := self.encoder.encoding.cosine:
            spans, ones = (encoded.target, *encoded.spans), self._ones
            # A product with ones is NumPy's quickest sum of a few rows.
            sums = np.array([ones[: b + 1 - a].dot(states[a : b + 1]) for a, b in spans])[:, 2:]
            products = sums.dot(sums.T).tolist()
            for index in range(1, len(spans)):
                norms = math.sqrt(products[0][0] * products[index][index])
                scores[index - 1] += weight * products[0][index] / norms
        return scores


def _reading_order(senses: Sequence[Sense]) -> list[int]:
    """WordNet's order if there is one, else one that the order of a file's rows cannot change."""
    return sorted(range(len(senses)), key=lambda i: (senses[i].rank or 0, senses[i].gloss))
