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

from .corpus import Label, bare
from .loss import Answer, choice_loss

_UNKNOWN_SAMPLE = 1500
_CAUTION = 0.5
"""Pulls the weights towards their start, which matters only when there are few labels."""


@dataclass
class _Row:
    features: Any
    """For each sense, its values in the order of `Weights`."""
    gold: list[int]


def calibrated(decider: Decider, labels: Sequence[Label]) -> Settings:
    """Fit `known` on the labels as they are, and `unknown` on some with their senses made bare."""
    sample = random.Random(0).sample(labels, min(len(labels), _UNKNOWN_SAMPLE))
    chosen = set(map(id, sample))
    stripped = [
        Label(label.question._replace(senses=tuple(map(bare, label.question.senses))), label.gold)
        for label in labels
        if id(label) in chosen
    ]
    known = _calibration(decider, labels, decider.settings.known)
    # Bare senses have no counts or capitals, so those weights stay as `known` has them.
    return replace(decider.settings, known=known, unknown=_calibration(decider, stripped, known))


def _calibration(decider: Decider, labels: Sequence[Label], start: Calibration) -> Calibration:
    questions = [label.question for label in labels]
    rows = []
    for label in labels:
        ground = decider.background(label.question)[1]
        blank = [0.0] * len(ground.prior)
        rows.append(_Row(np.array([blank, blank, ground.prior, ground.case]).T, list(label.gold)))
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
        reread.append(_Row(rows[index].features[rivals], gold))
        reread[-1].features[:, 1] = logits
    return replace(start, shortlist=alone, both=_fit(reread, start.both))


def _fit(rows: Sequence[_Row], start: Weights) -> Weights:
    """The weights under which the right senses are likeliest."""
    if not rows:
        return start
    features = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.features) for row in rows], True)
    answers = [Answer(row.gold, np.zeros(len(row.features))) for row in rows]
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
