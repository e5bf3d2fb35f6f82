"""The bi-encoder: one pass over a passage, then a cosine between each target and its senses."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Encoder, Floats, Outputs, Span, Tokens
from esc_cli.engine.context import Marking, flattened
from esc_cli.engine.glosses import entry_gloss, entry_words
from esc_cli.engine.question import Question, Ragged, WordStates
from esc_cli.engine.sense_space import SenseSpace, dots
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.inventory.base import Sense

_REMEMBERED_GLOSSES = 60_000
_AT_ONCE = 2048
"""Definitions that are held at full width."""
_IN_CACHE = 256
"""So many vectors stay in the CPU's cache."""


class Reading(NamedTuple):
    """An input, and the index of the question that each of its spans belongs to."""

    tokens: Tokens
    questions: list[int]


class ShortlistEncoder:
    """Passages and definitions to inputs."""

    def __init__(self, vocabulary: Vocabulary, encoding: ShortlistEncoding) -> None:
        self.vocabulary, self.encoding = vocabulary, encoding
        self._room = encoding.max_length - len(vocabulary.single([]))
        markers = encoding.markers
        self._marking = Marking(vocabulary, markers, encoding.spelling) if markers else None

    def gloss(self, sense: Sense) -> Tokens:
        """A definition's input, with the spans whose means stand for it."""
        vocabulary, room = self.vocabulary, min(self.encoding.gloss_tokens, self._room)
        if self._marking:
            opening, closing = self._marking.opening, self._marking.closing
            text = vocabulary.text(sense.gloss)[: room - len(opening) - len(closing)]
            return self._whole([*opening, *text, *closing])
        if self.encoding.glosses == "whole":
            return self._whole(vocabulary.text(entry_gloss(sense))[:room])
        words, colon = entry_words(sense, self.encoding.gloss_tokens)
        ids, starts = flattened(vocabulary, words, self.encoding.spelling)
        return self._part(ids, 0, [(starts[1], starts[colon]), (starts[colon + 1], len(ids))])

    def readings(self, questions: Sequence[Question]) -> list[Reading]:
        if self._marking:
            contexts = (self._marking.context(question, self._room) for question in questions)
            return [Reading(self._whole(ids), [n]) for n, (ids, _, _) in enumerate(contexts)]
        passages = itertools.groupby(enumerate(questions), key=lambda pair: id(pair[1].words))
        readings = []
        for _, group in passages:
            asked = dict(group)
            ids, starts = self.tokenised(next(iter(asked.values())).words)
            spans = {n: (starts[one.first], starts[one.stop]) for n, one in asked.items()}
            readings += self.windows(ids, spans)
        return readings

    def tokenised(self, words: list[str]) -> tuple[list[int], list[int]]:
        return flattened(self.vocabulary, words, self.encoding.spelling)

    def windows(self, ids: list[int], spans: dict[int, Span]) -> list[Reading]:
        """A long passage is read in overlapping windows, each span away from the edges."""
        room, shift = self._room, len(self.vocabulary.before)
        if len(ids) <= room:
            shifted = [(first + shift, stop + shift) for first, stop in spans.values()]
            return [Reading(Tokens(self.vocabulary.single(ids), shifted), list(spans))]
        stride, margin = room - 2 * (room // 6), room // 6
        windows: dict[int, dict[int, Span]] = {}
        for index, (first, stop) in spans.items():
            left = max(0, min((first - margin) // stride * stride, len(ids) - room))
            windows.setdefault(left, {})[index] = first, stop
        return [
            Reading(self._part(ids, left, list(found.values())), list(found))
            for left, found in windows.items()
        ]

    def _part(self, ids: list[int], left: int, spans: list[Span]) -> Tokens:
        """As much of `ids` as fits from `left` on, with each span cut to lie within it."""
        ids, shift = ids[left : left + self._room], len(self.vocabulary.before)
        inside = [(min(a - left, len(ids) - 1), min(b - left, len(ids))) for a, b in spans]
        return Tokens(self.vocabulary.single(ids), [(a + shift, b + shift) for a, b in inside])

    def _whole(self, ids: Sequence[int]) -> Tokens:
        framed = self.vocabulary.single(ids)
        return Tokens(framed, [(0, len(framed))])


def target_means(encoder: ShortlistEncoder, run: Encoder, questions: Sequence[Question]) -> Floats:
    """The mean state of each question's target."""
    readings = encoder.readings(questions)
    order = np.argsort([index for reading in readings for index in reading.questions])
    means = run([reading.tokens for reading in readings])["means"]
    return means if (np.diff(order) > 0).all() else means[order]


def gloss_means(encoder: ShortlistEncoder, run: Encoder, senses: Sequence[Sense]) -> Floats:
    """For each sense, the mean states of its definition's spans, side by side."""
    return run([encoder.gloss(sense) for sense in senses])["means"].reshape(len(senses), -1)


class Shortlist:
    """A `Scorer`. Passages leave by the early `exit`, if it is given one; definitions never do."""

    def __init__(
        self,
        encoder: ShortlistEncoder,
        runner: Encoder,
        space: SenseSpace,
        exit: Encoder | None = None,
    ) -> None:
        self.encoder, self.runner, self.space, self.exit = encoder, runner, space, exit
        self._glosses: dict[Sense, Floats] = {}

    def __call__(self, questions: Sequence[Question]) -> Floats:
        return self.scores(questions, self.target_vectors(questions))

    def target_vectors(self, questions: Sequence[Question]) -> Floats:
        """A unit vector for each question's target."""
        run = self.exit or self.runner
        unread = [one for one in questions if not one.states or one.states.encoder is not run]
        means = target_means(self.encoder, run, unread) if unread else np.empty(0)
        if len(unread) < len(questions):
            fresh = iter(means)
            means = np.array(
                [
                    one.states.mean(one.first, one.stop)
                    if one.states and one.states.encoder is run
                    else next(fresh)
                    for one in questions
                ]
            )
        layer, starts = "exit" if self.exit else "target", range(0, len(means) or 1, _IN_CACHE)
        parts = (self.space.targets(means[start : start + _IN_CACHE], layer) for start in starts)
        return np.concatenate([part.astype(np.float32) for part in parts])

    def word_states(self, passages: Sequence[list[str]]) -> tuple[Outputs, list[WordStates]]:
        """A row for each word of all passages; and each passage's own part of the `means`."""
        run, tokenised = self.exit or self.runner, list(map(self.encoder.tokenised, passages))
        spans = ((ids, dict(enumerate(itertools.pairwise(starts)))) for ids, starts in tokenised)
        outputs = run([one.tokens for pair in spans for one in self.encoder.windows(*pair)])
        parts = np.split(outputs["means"], Ragged(map(len, passages)).starts[1:])
        pairs = zip(parts, tokenised, strict=True)
        return outputs, [WordStates(run, means, starts) for means, (_, starts) in pairs]

    def scores(self, questions: Sequence[Question], vectors: Floats) -> Floats:
        """The logits of all questions' senses, given their targets' vectors."""
        ragged = Ragged.of(questions)
        rows = self.space.candidate_rows(questions)
        cosines, learned = np.zeros(len(rows)), np.flatnonzero(rows >= 0)
        for start in range(0, len(learned), _IN_CACHE):
            part = learned[start : start + _IN_CACHE]
            cosines[part] = self.space.cosines(rows[part], vectors.take(ragged.rows[part], 0))
        unlearned = []
        for index in np.unique(ragged.rows[rows < 0]).tolist():
            senses, start = questions[index].senses, ragged.starts[index]
            place = slice(start, start + len(senses))
            wanted = _to_read(cosines[place], rows[place] >= 0)
            unlearned.append((index, start + wanted, [senses[one] for one in wanted.tolist()]))
        read = self.read([sense for _, _, senses in unlearned for sense in senses])
        for index, places, senses in unlearned:
            by_gloss = dots(np.stack([read[sense] for sense in senses]), vectors[index])
            # The two kinds of cosine differ in level. A sense that has both shows by how much.
            gap = cosines[places[-1]] - by_gloss[-1] if rows[places[-1]] >= 0 else 0
            cosines[places] = by_gloss.astype(np.float64) + gap
        return self.encoder.encoding.scale * cosines

    def headword_scores(self, questions: Sequence[Question], vectors: Floats) -> Floats:
        """The logit of a definition that only repeats the word, which any use of it fits."""
        senses = [_circular(one.senses[0].lemma, one.senses[0].pos) for one in questions]
        read = self.read(senses)
        return self.encoder.encoding.scale * dots(np.stack([read[one] for one in senses]), vectors)

    def read(self, senses: Sequence[Sense]) -> Mapping[Sense, Floats]:
        """The vectors that these senses get from their definitions alone."""
        if len(self._glosses) > _REMEMBERED_GLOSSES:
            self._glosses.clear()
        new = [sense for sense in dict.fromkeys(senses) if sense not in self._glosses]
        for start in range(0, len(new), _AT_ONCE):
            part = new[start : start + _AT_ONCE]
            vectors = self.space.glosses(gloss_means(self.encoder, self.runner, part))
            self._glosses.update(zip(part, vectors.astype(np.float32), strict=True))
        return self._glosses


@functools.lru_cache(maxsize=_REMEMBERED_GLOSSES)
def _circular(lemma: str, pos: str) -> Sense:
    return Sense("", lemma, pos, lemma.replace("_", " "))


def _to_read(learned: Floats, has_vector: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Of one word's senses: those without a vector, and last the best of the others, if any."""
    order = np.argsort(np.where(has_vector, -learned, -np.inf), kind="stable")
    return order[: np.count_nonzero(~has_vector) + 1]
