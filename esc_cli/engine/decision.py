"""The one decision rule, shared by annotation, validation and export checks."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from esc_cli.engine.background import Background, Case, letter_case
from esc_cli.engine.batching import Floats
from esc_cli.engine.question import Question, Scorer
from esc_cli.engine.settings import Calibration, Mode, Settings, Weights
from esc_cli.engine.shortlist import Shortlist
from esc_cli.inventory.base import Sense

Chances = list[float]
"""A word has few senses, and on so few values plain Python is several times NumPy's speed."""

_NEGLIGIBLE = 0.02
"""In `balanced`, ESCHER does not read a third or later candidate that is less likely."""


def softmax(logits: Sequence[float]) -> Chances:
    top = max(logits)
    odds = [math.exp(logit - top) for logit in logits]
    total = sum(odds)
    return [one / total for one in odds]


def best(chances: Sequence[float]) -> int:
    """Ties go to the first."""
    return chances.index(max(chances))


def best_rivals(chances: Sequence[float], most: int) -> list[int]:
    """The indices of the candidates that deserve a second reading."""
    order = sorted(range(len(chances)), key=chances.__getitem__, reverse=True)[:most]
    return order[:2] + [index for index in order[2:] if chances[index] >= _NEGLIGIBLE]


def narrowed(question: Question, rivals: list[int]) -> Question:
    return question._replace(senses=[question.senses[index] for index in rivals])


@dataclass
class Decider:
    """Gives each question's senses their probabilities."""

    settings: Settings
    mode: Mode
    escher: Scorer | None = None
    shortlist: Shortlist | None = None
    counts: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._remembered = functools.lru_cache(maxsize=8_000)(self._background)

    def __call__(self, questions: Sequence[Question]) -> list[Chances]:
        grounds = [self.background(question) for question in questions]
        if self.shortlist is None:
            assert self.escher is not None
            return [
                _chances(ground, weights.escher, weights.escher.escher, logits)
                for logits, (weights, ground) in zip(self.escher(questions), grounds, strict=True)
            ]
        first = self.shortlist(questions)
        chances = [
            _chances(ground, weights.shortlist, weights.shortlist.shortlist, logits)
            for logits, (weights, ground) in zip(first, grounds, strict=True)
        ]
        if self.escher is None or self.mode == "fast":
            return chances
        doubts = self.doubts(chances)
        second = self.escher([narrowed(questions[index], rivals) for index, rivals in doubts])
        for (index, rivals), logits in zip(doubts, second, strict=True):
            (weights, ground), row, earlier = grounds[index], chances[index], first[index].tolist()
            both, offsets = weights.both, ground.logits(weights.both)
            joint = [
                offsets[rival] + both.shortlist * earlier[rival] + both.escher * logit
                for rival, logit in zip(rivals, logits.tolist(), strict=True)
            ]
            # The rivals share out what they had between them; the others keep theirs.
            share = sum(row[rival] for rival in rivals)
            for rival, chance in zip(rivals, softmax(joint), strict=True):
                row[rival] = share * chance
        return chances

    def doubts(self, chances: Sequence[Chances]) -> list[tuple[int, list[int]]]:
        """The questions that ESCHER reads after the shortlist, each with the candidates it sees."""
        if self.mode == "full":
            return [(index, list(range(len(row)))) for index, row in enumerate(chances)]
        doubted = (pair for pair in enumerate(chances) if max(pair[1]) < self.settings.doubt)
        return [(index, best_rivals(row, self.settings.rivals)) for index, row in doubted]

    def background(self, question: Question) -> tuple[Calibration, Background]:
        return self._remembered(tuple(question.senses), letter_case(question))

    def _background(self, senses: tuple[Sense, ...], case: Case) -> tuple[Calibration, Background]:
        if self.shortlist is not None and self.shortlist.space.arrays:
            known = self.shortlist.space.learned(senses) is not None
        else:
            known = any(sense.rank or sense.id in self.counts for sense in senses)
        calibration = self.settings.known if known else self.settings.unknown
        # Ids such as `bank.1` mean other things in other dictionaries.
        return calibration, Background(senses, case, self.counts if known else {})


def _chances(ground: Background, weights: Weights, weight: float, logits: Floats) -> Chances:
    pairs = zip(logits.tolist(), ground.logits(weights), strict=True)
    return softmax([weight * logit + offset for logit, offset in pairs])
