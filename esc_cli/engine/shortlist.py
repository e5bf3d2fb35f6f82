"""The bi-encoder: one pass over a sentence, then a cosine between each target and its senses."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from esc_cli.engine.batching import Floats, Runner, Tokens
from esc_cli.engine.context import marked_context
from esc_cli.engine.glosses import entry_gloss
from esc_cli.engine.question import Question
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.inventory.base import Sense

_REMEMBERED_GLOSSES = 60_000


class Reading(NamedTuple):
    """An input, and for each question in it: its index, and where its target starts and stops."""

    tokens: Tokens
    targets: list[tuple[int, int, int]]


class ShortlistEncoder:
    """Sentences and definitions to inputs."""

    def __init__(self, vocabulary: Vocabulary, encoding: ShortlistEncoding) -> None:
        self.vocabulary, self.encoding = vocabulary, encoding
        self._room = encoding.max_length - len(vocabulary.single([]))

    def gloss(self, sense: Sense) -> Tokens:
        vocabulary, room = self.vocabulary, min(self.encoding.gloss_tokens, self._room)
        if self.encoding.markers is None:
            return Tokens(vocabulary.single(vocabulary.text(entry_gloss(sense))[:room]))
        opening, closing = map(vocabulary.marker, self.encoding.markers)
        text = vocabulary.text(sense.gloss)[: room - len(opening) - len(closing)]
        return Tokens(vocabulary.single([*opening, *text, *closing]))

    def readings(self, questions: Sequence[Question]) -> list[Reading]:
        if markers := self.encoding.markers:
            contexts = (marked_context(self.vocabulary, q, markers, self._room) for q in questions)
            inputs = [Tokens(self.vocabulary.single(ids)) for ids, _, _ in contexts]
            return [Reading(one, [(index, 0, len(one.ids))]) for index, one in enumerate(inputs)]
        sentences = itertools.groupby(enumerate(questions), key=lambda pair: id(pair[1].words))
        return [reading for _, asked in sentences for reading in self._windows(list(asked))]

    def _windows(self, asked: list[tuple[int, Question]]) -> list[Reading]:
        """A long sentence is read in overlapping windows, each target away from the edges."""
        pieces = [self.vocabulary.word(word) for word in asked[0][1].words]
        starts = list(itertools.accumulate(map(len, pieces), initial=0))
        ids = list(itertools.chain.from_iterable(pieces))
        room, shift = self._room, len(self.vocabulary.before)
        stride, margin = room - 2 * (room // 6), room // 6
        windows: dict[int, Reading] = {}
        for index, question in asked:
            first, stop = starts[question.first], starts[question.stop]
            left = max(0, min((first - margin) // stride * stride, len(ids) - room))
            if left not in windows:
                windows[left] = Reading(Tokens(self.vocabulary.single(ids[left : left + room])), [])
            windows[left].targets.append(
                (index, first - left + shift, min(stop - left, room) + shift)
            )
        return list(windows.values())


class Shortlist:
    """A `Scorer`. Its network gives each token's last state."""

    def __init__(self, encoder: ShortlistEncoder, runner: Runner, space: SenseSpace) -> None:
        self.encoder, self.runner, self.space = encoder, runner, space
        self._glosses: dict[Sense, Floats] = {}

    def __call__(self, questions: Sequence[Question]) -> list[Floats]:
        return self.scores(questions, self.target_vectors(questions))

    def target_vectors(self, questions: Sequence[Question]) -> Floats:
        """A unit vector for each question's target."""
        readings = self.encoder.readings(questions)
        means = np.empty((len(questions), self.space.width))
        for number, states in self.runner([reading.tokens for reading in readings]):
            for index, first, stop in readings[number].targets:
                means[index] = states[first:stop].sum(0, dtype=np.float64) / (stop - first)
        return self.space.targets(means)

    def scores(self, questions: Sequence[Question], vectors: Floats) -> list[Floats]:
        """The logits of each question's senses, given its target's vector."""
        learned = [self.space.learned(question.senses) for question in questions]
        unknown = (q.senses for q, rows in zip(questions, learned, strict=True) if rows is None)
        read = self._read_glosses(list(dict.fromkeys(itertools.chain.from_iterable(unknown))))
        scale, scores = self.encoder.encoding.scale, []
        for question, rows, vector in zip(questions, learned, vectors, strict=True):
            senses = np.stack([read[sense] for sense in question.senses]) if rows is None else rows
            scores.append(scale * (senses @ vector))
        return scores

    def _read_glosses(self, senses: list[Sense]) -> Mapping[Sense, Floats]:
        if len(self._glosses) > _REMEMBERED_GLOSSES:
            self._glosses.clear()
        new = [sense for sense in senses if sense not in self._glosses]
        for index, states in self.runner([self.encoder.gloss(sense) for sense in new]):
            vector = self.space.gloss(states.mean(0, dtype=np.float64))
            self._glosses[new[index]] = vector.astype(np.float32)
        return self._glosses
