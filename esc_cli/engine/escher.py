"""ESCHER: the context and the definitions in one input, and the answer as a span of it."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Encoder, Floats, Tokens
from esc_cli.engine.context import Marking
from esc_cli.engine.glosses import headed_gloss, hinted_gloss, paper_gloss
from esc_cli.engine.question import Question, Ragged
from esc_cli.engine.sense_space import dots, unit
from esc_cli.engine.settings import EscherEncoding
from esc_cli.engine.vocabulary import Ids, Vocabulary
from esc_cli.inventory.base import Sense

_AT_ONCE = 2048
"""Inputs whose mean states are held together."""


class Gloss(NamedTuple):
    """A definition's tokens, and how many of them spell its lemma."""

    ids: Ids
    head: int = 0


class EscherEncoder:
    """Takes definitions in the order given, and knows nothing of gold labels or chance.

    An input's spans are its target's, and then `spans_per_gloss` for each definition: all of it
    and, if it is headed, its lemma.
    """

    def __init__(self, vocabulary: Vocabulary, encoding: EscherEncoding) -> None:
        self.vocabulary, self.encoding = vocabulary, encoding
        self.gloss = functools.lru_cache(maxsize=30_000)(self._gloss)
        self._paper = encoding.glosses == "paper"
        self._marking = Marking(
            vocabulary, encoding.markers, "given" if self._paper else encoding.spelling
        )
        self.spans_per_gloss = 2 if encoding.glosses == "headed" else 1
        frame = (vocabulary.pair_before, vocabulary.between, vocabulary.pair_after)
        self._room = encoding.max_length - sum(map(len, frame))
        self._gloss_room = self._room - min(128, self._room // 2)

    def encode(self, question: Question) -> Tokens:
        """One input. The context gives way to the definitions; `groups` makes those fit."""
        return self.beside(question, [self.gloss(sense) for sense in question.senses])

    def beside(self, question: Question, glosses: list[Gloss]) -> Tokens:
        """The question's context with these definitions."""
        vocabulary, room = self.vocabulary, self._room - sum(len(one.ids) for one in glosses)
        context, first, stop = self._marking.context(question, room, self.encoding.context_words)
        ids, shift = (
            [*vocabulary.pair_before, *context, *vocabulary.between],
            len(vocabulary.pair_before),
        )
        second, spans = len(ids), [(first + shift, stop + shift)]
        for gloss in glosses:
            spans.append((len(ids), len(ids) + len(gloss.ids)))
            if gloss.head:
                spans.append((len(ids), len(ids) + gloss.head))
            ids += gloss.ids
        ids += vocabulary.pair_after
        return Tokens(ids, spans, second if vocabulary.second_type else None)

    def span_rows(self, inputs: Sequence[Tokens]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each definition, where its spans and its target's are among those of all inputs."""
        spans = Ragged(len(tokens.spans) for tokens in inputs)
        others = np.delete(np.arange(len(spans.rows)), spans.starts)
        glosses = others.reshape(-1, self.spans_per_gloss)
        return glosses, spans.starts[spans.rows[glosses[:, :1]]]

    def groups(self, senses: Sequence[Sense]) -> Iterator[range]:
        """Split candidates into runs that each fit one input beside some context."""
        most = self.encoding.glosses_per_input or len(senses)
        most = -(-len(senses) // -(-len(senses) // most))  # Even groups, so none is a lone sense.
        start = used = 0
        for index, sense in enumerate(senses):
            size = len(self.gloss(sense).ids)
            if index - start == most or used + size > self._gloss_room:
                yield range(start, index)
                start, used = index, 0
            used += size
        yield range(start, len(senses))

    def _gloss(self, sense: Sense) -> Gloss:
        vocabulary, headed = self.vocabulary, self.encoding.glosses == "headed"
        room = min(self._gloss_room, self.encoding.gloss_tokens or self._gloss_room)
        if self._paper:
            return Gloss(vocabulary.text(paper_gloss(sense))[:room])
        words = (headed_gloss if headed else hinted_gloss)(sense).rstrip(".").split()[:room]
        ids = [token for word in words for token in vocabulary.untidied(word)][: room - 1]
        stop = vocabulary.piece("." if self.encoding.spelling == "natural" else " .")[-1]
        head = max(1, min(len(ids), len(vocabulary.word(sense.lemma)))) if headed else 0
        return Gloss((*ids, stop), head)


class Escher:
    """A `Scorer`: each definition's start and end logits, and maybe its cosine with the target."""

    def __init__(self, encoder: EscherEncoder, runner: Encoder) -> None:
        self.encoder, self.runner = encoder, runner
        self._parts = functools.lru_cache(maxsize=8_000)(self._divide)

    def __call__(self, questions: Sequence[Question]) -> Floats:
        inputs: list[Tokens] = []
        places: list[int] = []
        for question in questions:
            start = len(places)
            for members, glosses in self._parts(tuple(question.senses)):
                inputs.append(self.encoder.beside(question, glosses))
                places += [start + member for member in members]
        scores = [self._scores(inputs[n : n + _AT_ONCE]) for n in range(0, len(inputs), _AT_ONCE)]
        return np.concatenate(scores)[np.argsort(places)]

    def _divide(self, senses: tuple[Sense, ...]) -> list[tuple[list[int], list[Gloss]]]:
        """For each input: which candidates it shows, and their definitions."""
        order = _reading_order(senses)
        groups = self.encoder.groups([senses[index] for index in order])
        parts = (order[group.start : group.stop] for group in groups)
        return [(part, [self.encoder.gloss(senses[index]) for index in part]) for part in parts]

    def _scores(self, inputs: Sequence[Tokens]) -> Floats:
        outputs, (glosses, targets) = self.runner(inputs), self.encoder.span_rows(inputs)
        scores: Floats = outputs["logits"][glosses[:, 0]].astype(np.float64)
        if weight := self.encoder.encoding.cosine:
            means = unit(outputs["means"])
            scores += weight * dots(means[glosses], means[targets]).sum(1)
        return scores


def _reading_order(senses: Sequence[Sense]) -> list[int]:
    """WordNet's order if there is one, else one that the order of a file's rows cannot change."""
    return sorted(range(len(senses)), key=lambda i: (senses[i].rank or 0, senses[i].gloss))
