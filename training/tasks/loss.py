"""The loss of choosing among a target's candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from esc_cli.engine.batching import Floats

MASKED = -1e4


@dataclass(slots=True)
class Answer:
    """What the loss knows about one target's candidates."""

    gold: Sequence[int]
    prior: Floats
    weight: float = 1.0
    teacher: Floats | None = None
    """The teacher's probabilities, scaled to sum to its weight."""


def choice_loss(logits: Tensor, answers: Sequence[Answer], with_prior: bool = True) -> Tensor:
    """Summed cross-entropy over candidates, of which `logits` has a padded row for each answer."""
    logits = logits.float()
    offsets = np.full(logits.shape, MASKED, np.float32)
    not_gold, soft = offsets.copy(), np.zeros_like(offsets)
    for row, answer in enumerate(answers):
        offsets[row, : len(answer.prior)] = answer.prior if with_prior else 0
        not_gold[row, answer.gold] = 0
        if answer.teacher is not None:
            soft[row, : len(answer.teacher)] = answer.teacher
    log_probabilities = (logits + logits.new_tensor(offsets)).log_softmax(1)
    hard = (log_probabilities + logits.new_tensor(not_gold)).logsumexp(1)
    taught = logits.new_tensor(soft)
    total = (1 - taught.sum(1)) * hard + (taught * log_probabilities).sum(1)
    return -(total * logits.new_tensor([answer.weight for answer in answers])).sum()
