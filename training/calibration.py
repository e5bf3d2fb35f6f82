"""Fitting the weights of the decision rule on held-out data, which also calibrates confidence."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from msgspec.structs import astuple, replace

from esc_cli.engine.decision import Decider, narrowed
from esc_cli.engine.settings import Calibration, Settings, Weights

from .corpus import Corpus, Label, bare
from .loss import Answer, choice_loss

_UNKNOWN_SAMPLE = 1000
_CAUTION = 0.5
"""Pulls the weights towards their start, which matters only when there are few labels."""


@dataclass
class _Row:
    features: Any
    """For each sense, its values in the order of `Weights`."""
    gold: list[int]
    weight: float


def calibrated(decider: Decider, corpora: Sequence[Corpus]) -> Settings:
    """Fit `known` on the labels as they are, and `unknown` on some with their senses made bare."""
    sets = [_fair(corpus, decider) for corpus in corpora]
    stripped = [_bare_sample(labels) for labels in sets]
    known = _calibration(decider, sets, decider.settings.known)
    # Bare senses have no counts or capitals, so those weights stay as `known` has them.
    return replace(decider.settings, known=known, unknown=_calibration(decider, stripped, known))


def _fair(corpus: Corpus, decider: Decider) -> list[Label]:
    """Without the held-out labels that the prior would give away.

    For a word that training never counted, it takes the inventory's counts. WordNet's come from all
    of SemCor.
    """
    return [
        label
        for label in corpus.labels()
        if not (corpus.spec.hold_out_every and label.sense.count)
        or any(sense.id in decider.counts for sense in label.question.senses)
    ]


def _bare_sample(labels: list[Label]) -> list[Label]:
    chosen = random.Random(0).sample(range(len(labels)), min(len(labels), _UNKNOWN_SAMPLE))
    return [
        Label(label.question._replace(senses=tuple(map(bare, label.question.senses))), label.gold)
        for label in map(labels.__getitem__, sorted(chosen))
    ]


def _calibration(decider: Decider, sets: list[list[Label]], start: Calibration) -> Calibration:
    """Each set counts the same, so that a large one like the training texts does not rule."""
    weighted = [
        (label, sum(map(len, sets)) / len(sets) / len(one)) for one in sets for label in one
    ]
    questions = [label.question for label, _ in weighted]
    rows = []
    for label, weight in weighted:
        ground = decider.background(label.question)[1]
        blank = [0.0] * len(ground.prior)
        features = np.array([blank, blank, ground.prior, ground.case]).T
        rows.append(_Row(features, list(label.gold), weight))
    scorer = decider.shortlist or decider.escher
    assert scorer is not None
    for row, logits in zip(rows, scorer(questions), strict=True):
        row.features[:, 0 if decider.shortlist else 1] = logits
    if decider.shortlist is None:
        return replace(start, escher=_fit(rows, start.escher))
    alone = _fit(rows, start.shortlist)
    if decider.escher is None:
        return replace(start, shortlist=alone)
    chances = [torch.tensor(row.features @ astuple(alone)).softmax(0).tolist() for row in rows]
    doubts = [
        (i, rivals) for i, rivals in decider.doubts(chances) if set(rivals) & set(rows[i].gold)
    ]
    second = decider.escher([narrowed(questions[index], rivals) for index, rivals in doubts])
    reread = []
    for (index, rivals), logits in zip(doubts, second, strict=True):
        gold = [place for place, rival in enumerate(rivals) if rival in rows[index].gold]
        reread.append(_Row(rows[index].features[rivals], gold, rows[index].weight))
        reread[-1].features[:, 1] = logits
    return replace(start, shortlist=alone, both=_fit(reread, start.both))


def _fit(rows: Sequence[_Row], start: Weights) -> Weights:
    """The weights under which the right senses are likeliest."""
    if not rows:
        return start
    features = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.features) for row in rows], True)
    answers = [Answer(row.gold, np.zeros(len(row.features)), row.weight) for row in rows]
    origin = torch.tensor(astuple(start), dtype=torch.float64)
    weights = origin.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = (
            choice_loss(features @ weights, answers) + _CAUTION * (weights - origin).square().sum()
        )
        (total / len(rows)).backward()  # type: ignore[no-untyped-call]
        return total.detach() / len(rows)

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    fitted = (round(value, 4) for value in weights.tolist())
    return Weights(**dict(zip(Weights.__struct_fields__, fitted, strict=True)))
