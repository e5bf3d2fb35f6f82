"""The bi-encoder: one pass over a sentence, then a cosine between each target and its senses."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from esc_cli.engine.batching import Floats, Runner, Tokens
from esc_cli.engine.context import Marking, flattened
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
        self._marking = Marking(vocabulary, encoding.markers) if encoding.markers else None

    def gloss(self, sense: Sense) -> Tokens:
        vocabulary, room = self.vocabulary, min(self.encoding.gloss_tokens, self._room)
        if self._marking is None:
            return Tokens(vocabulary.single(vocabulary.text(entry_gloss(sense))[:room]))
        opening, closing = self._marking.opening, self._marking.closing
        text = vocabulary.text(sense.gloss)[: room - len(opening) - len(closing)]
        return Tokens(vocabulary.single([*opening, *text, *closing]))

    def readings(self, questions: Sequence[Question]) -> list[Reading]:
        if self._marking:
            contexts = (self._marking.context(question, self._room) for question in questions)
            inputs = [Tokens(self.vocabulary.single(ids)) for ids, _, _ in contexts]
            return [Reading(one, [(index, 0, len(one.ids))]) for index, one in enumerate(inputs)]
        sentences = itertools.groupby(enumerate(questions), key=lambda pair: id(pair[1].words))
        return [reading for _, asked in sentences for reading in self._windows(list(asked))]

    def _windows(self, asked: list[tuple[int, Question]]) -> list[Reading]:
        """A long sentence is read in overlapping windows, each target away from the edges."""
        ids, starts = flattened(self.vocabulary, asked[0][1].words)
        room, shift = self._room, len(self.vocabulary.before)
        if len(ids) <= room:
            spans = [(i, starts[one.first] + shift, starts[one.stop] + shift) for i, one in asked]
            return [Reading(Tokens(self.vocabulary.single(ids)), spans)]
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


def _mean(states: Floats) -> Floats:
    """Quicker than `mean` on a few rows."""
    sums: Floats = np.add.reduce(states, 0, np.float64)
    return sums / len(states)


def target_means(
    encoder: ShortlistEncoder, runner: Runner, questions: Sequence[Question], width: int
) -> Floats:
    """The mean state of each question's target."""
    readings = encoder.readings(questions)
    means = np.empty((len(questions), width))
    for number, states in runner([reading.tokens for reading in readings]):
        for index, first, stop in readings[number].targets:
            one = stop - first == 1
            means[index] = states[first] if one else _mean(states[first:stop])
    return means


class Shortlist:
    """A `Scorer`. Its network gives each token's last state."""

    def __init__(self, encoder: ShortlistEncoder, runner: Runner, space: SenseSpace) -> None:
        self.encoder, self.runner, self.space = encoder, runner, space
        self._glosses: dict[Sense, Floats] = {}

    def __call__(self, questions: Sequence[Question]) -> list[Floats]:
        return self.scores(questions, self.target_vectors(questions))

    def target_vectors(self, questions: Sequence[Question]) -> Floats:
        """A unit vector for each question's target."""
        means = target_means(self.encoder, self.runner, questions, self.space.width)
        return self.space.targets(means)

    def scores(self, questions: Sequence[Question], vectors: Floats) -> list[Floats]:
        """The logits of each question's senses, given its target's vector."""
        learned = [self.space.learned(question.senses) for question in questions]
        unknown = (q.senses for q, rows in zip(questions, learned, strict=True) if rows is None)
        read = self._read_glosses(list(dict.fromkeys(itertools.chain.from_iterable(unknown))))
        scores, scaled = [], (self.encoder.encoding.scale * vectors).astype(np.float32)
        for question, rows, vector in zip(questions, learned, scaled, strict=True):
            senses = np.stack([read[sense] for sense in question.senses]) if rows is None else rows
            scores.append(senses.dot(vector))
        return scores

    def _read_glosses(self, senses: list[Sense]) -> Mapping[Sense, Floats]:
        if len(self._glosses) > _REMEMBERED_GLOSSES:
            self._glosses.clear()
        new = [sense for sense in senses if sense not in self._glosses]
        for index, states in self.runner([self.encoder.gloss(sense) for sense in new]):
            vector = self.space.gloss(_mean(states))
            self._glosses[new[index]] = vector.astype(np.float32)
        return self._glosses
