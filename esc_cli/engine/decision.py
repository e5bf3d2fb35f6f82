"""The one decision rule, shared by annotation, validation, calibration and export checks."""

from __future__ import annotations

import functools
import itertools
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from esc_cli.document import Choice
from esc_cli.engine.batching import Floats
from esc_cli.engine.priors import letter_case, log_priors
from esc_cli.engine.question import Question, Ragged, Scorer, for_candidates
from esc_cli.engine.settings import Calibration, Mode, Settings, Weights
from esc_cli.engine.shortlist import Shortlist
from esc_cli.inventory.base import Sense

Mask = NDArray[np.bool_]

SHORTLIST, ESCHER, PRIOR, CASE, SHIPPED = range(len(Weights.__struct_fields__))

_NEGLIGIBLE = 0.02
"""In `balanced`, ESCHER does not read a third or later candidate that is less likely."""


@dataclass
class Evidence:
    """All candidates of some questions, end to end."""

    ragged: Ragged
    features: Floats
    """A column for each of `Weights`."""
    known: Mask
    """The model was trained on this word's inventory."""
    bars: Floats
    """Its question's `bar` and `headword`, as `Fit` has them."""

    def select(self, chosen: Mask) -> Evidence:
        sizes = self.ragged.sum(chosen.astype(np.intp))
        kept = self.features[chosen], self.known[chosen], self.bars[chosen]
        return Evidence(Ragged(sizes[sizes > 0]), *kept)

    def fit_features(self) -> Floats:
        """A row for each question, and a column for each of `Fit`."""
        best = self.ragged.max(self.features[:, SHORTLIST])
        bars = self.bars[self.ragged.starts]
        return np.column_stack([np.ones_like(best), best, np.log(self.ragged.sizes), bars])


class Decision(NamedTuple):
    ragged: Ragged
    probabilities: Floats
    fits: list[float]
    """Each question's, if they were wanted and the model gives them."""

    def rankings(
        self, questions: Sequence[Question], most: int, shares: Sequence[float]
    ) -> list[tuple[Choice, ...]]:
        """Each question's likeliest senses, best first. All of its senses divide its share."""
        ragged, chances = self.ragged, self.probabilities * np.repeat(shares, self.ragged.sizes)
        if most == 1 and questions:
            kept = ragged.argmax(chances)
        else:
            kept = ragged.order(chances)[ragged.places < most]
        asked, places = ragged.rows[kept].tolist(), ragged.places[kept].tolist()
        senses = [questions[row].senses[place] for row, place in zip(asked, places, strict=True)]
        choices = tuple(map(Choice, senses, chances[kept].tolist()))
        bounds = [0, *np.minimum(ragged.sizes, most).cumsum().tolist()]
        return [choices[start:stop] for start, stop in itertools.pairwise(bounds)]


def leading(ragged: Ragged, probabilities: Floats, most: int) -> Mask:
    """The candidates that deserve a second reading."""
    ranks = ragged.ranks(probabilities)
    chosen: Mask = (ranks < 2) | ((ranks < most) & (probabilities >= _NEGLIGIBLE))
    return chosen


@dataclass
class Decider:
    """Gives each question's senses their probabilities."""

    settings: Settings
    mode: Mode
    escher: Scorer | None = None
    shortlist: Shortlist | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    shipped: Shortlist | None = None

    def __post_init__(self) -> None:
        self._word = functools.lru_cache(maxsize=16_000)(self._describe)

    def __call__(self, questions: Sequence[Question]) -> list[list[float]]:
        decision = self.decide(questions, fit=False)
        return decision.ragged.lists(decision.probabilities)

    def decide(self, questions: Sequence[Question], fit: bool = True) -> Decision:
        if not questions:
            return Decision(Ragged(()), np.empty(0), [])
        fit = fit and self.gives_fit
        evidence = self.evidence(questions, fit)
        probabilities = self.first_pass(evidence)
        chosen = self.doubted(evidence, probabilities)
        if chosen.any():
            reread = self.reread(questions, evidence, chosen)
            # The reranked candidates share out what they had between them; the others keep theirs.
            share = reread.ragged.sum(probabilities[chosen])[reread.ragged.rows]
            probabilities[chosen] = share * self._weigh(reread, lambda weights: weights.both)
        return Decision(evidence.ragged, probabilities, self._fit(evidence) if fit else [])

    @property
    def gives_fit(self) -> bool:
        both = (self.settings.unknown, self.settings.known)
        return all(self.first_weights in calibration.fit for calibration in both)

    def evidence(self, questions: Sequence[Question], fit: bool = True) -> Evidence:
        """The priors, and the logits of the networks that read every question."""
        ragged = Ragged.of(questions)
        words = for_candidates(self._word, questions)
        prior, capital, known = np.frombuffer(words).reshape(-1, 3).T
        case = np.array([letter_case(question) for question in questions])[ragged.rows]
        features = np.zeros((len(prior), len(Weights.__struct_fields__)))
        features[:, PRIOR], features[:, CASE] = prior, np.minimum(case * capital, 0)
        bars = np.zeros((len(questions), 2))
        if self.shortlist:
            vectors = self.shortlist.target_vectors(questions)
            features[:, SHORTLIST] = self.shortlist.scores(questions, vectors)
            if fit:
                bars[:, 0] = self.shortlist.space.bars(vectors)
            if fit and (unknown := np.flatnonzero(known[ragged.starts] == 0).tolist()):
                asked = [questions[index] for index in unknown]
                bars[unknown, 1] = self.shortlist.headword_scores(asked, vectors[unknown])
        else:
            assert self.escher is not None
            features[:, ESCHER] = self.escher(questions)
        if self.shipped:
            features[:, SHIPPED] = self.shipped(questions)
        return Evidence(ragged, features, known > 0, bars[ragged.rows])

    @property
    def passage_words(self) -> int:
        """How many words of neighbouring sentences are read together."""
        if self.shortlist:
            return self.shortlist.encoder.encoding.passage_words
        return max(
            (one.encoding.passage_words for one in self.settings.networks.values()), default=0
        )

    @property
    def first_weights(self) -> str:
        """The field of `Calibration` that weighs `evidence`."""
        return "escher" if not self.shortlist else "exit" if self.shortlist.exit else "shortlist"

    def first_pass(self, evidence: Evidence) -> Floats:
        return self._weigh(evidence, lambda one: getattr(one, self.first_weights) or one.shortlist)

    def doubted(self, evidence: Evidence, probabilities: Floats) -> Mask:
        """The candidates that ESCHER reads after the shortlist."""
        ragged, reranks = evidence.ragged, self.shortlist and self.escher and self.mode != "fast"
        if not reranks or self.mode == "full":
            return (ragged.sizes > 1)[ragged.rows] & bool(reranks)
        unsure = ragged.max(probabilities) < self.settings.threshold
        chosen: Mask = unsure[ragged.rows]
        part = Ragged(ragged.sizes[unsure])
        chosen[chosen.copy()] = leading(part, probabilities[chosen], self.settings.candidates)
        return chosen

    def reread(self, questions: Sequence[Question], evidence: Evidence, chosen: Mask) -> Evidence:
        """The evidence for the chosen candidates, with ESCHER's logits."""
        assert self.escher is not None
        ragged = evidence.ragged
        has = ragged.sum(chosen) > 0
        asked, part = np.flatnonzero(has), Ragged(ragged.sizes[has])
        narrowed = [
            questions[index].among(itertools.compress(questions[index].senses, flags))
            for index, flags in zip(
                asked.tolist(), part.lists(chosen[has[ragged.rows]]), strict=True
            )
        ]
        reread = evidence.select(chosen)
        reread.features[:, ESCHER] = self.escher(narrowed)
        return reread

    def knows(self, senses: Sequence[Sense]) -> bool:
        """Whether the model was trained on the inventory that these senses come from."""
        if self.shortlist is not None and self.shortlist.space.arrays:
            return bool((self.shortlist.space.rows(senses) >= 0).any())
        return any(sense.rank or sense.id in self.counts for sense in senses)

    def _weigh(self, evidence: Evidence, pick: Callable[[Calibration], Weights]) -> Floats:
        both = (self.settings.unknown, self.settings.known)
        weights = np.array([astuple(pick(one)) for one in both])[evidence.known.astype(np.intp)]
        return evidence.ragged.softmax((evidence.features * weights).sum(1))

    def _fit(self, evidence: Evidence) -> list[float]:
        both = (self.settings.unknown, self.settings.known)
        known = evidence.known[evidence.ragged.starts].astype(np.intp)
        weights = np.array([astuple(one.fit[self.first_weights]) for one in both])[known]
        fits: list[float] = (1 / (1 + np.exp(-(evidence.fit_features() * weights).sum(1)))).tolist()
        return fits

    def _describe(self, senses: tuple[Sense, ...]) -> bytes:
        """For each sense, as doubles: its prior, 1 or -1 by its capital, and 1 for a known word."""
        known = self.knows(senses)
        # Ids such as `bank.1` mean other things in other dictionaries.
        pairs = zip(log_priors(senses, self.counts if known else {}), senses, strict=True)
        rows = [(prior, 2 * sense.capitalised - 1, known) for prior, sense in pairs]
        return array("d", itertools.chain(*rows)).tobytes()
