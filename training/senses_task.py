"""Learning a shortlist's senses afresh behind its finished encoder.

Each target is read once, so an epoch takes seconds and a batch can be large.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from esc_cli.engine.batching import Floats
from esc_cli.engine.shortlist import target_means

from .corpus import Corpus, Example
from .loss import Answer
from .recipe import SensesStage
from .table_task import TableTask
from .task import Setup

_ROUNDS = 8
"""A word's targets share a batch, which then has fewer senses, but in so many parts an epoch."""


@dataclass(slots=True)
class SensesItem:
    mean: Floats
    rows: list[int]
    answer: Answer
    length: int = 1


class SensesTask(TableTask[SensesItem]):
    stage: SensesStage
    afresh = True

    def __init__(self, stage: SensesStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        self.network.requires_grad_(False)
        self._means: dict[int, Floats] = {}

    def begin(self) -> None:
        self.table.begin(self.definitions(), {})

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return self.table_optimizers()

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[SensesItem]:
        self._read(corpus)
        labels = [label for example in examples for label in example]
        self.teach(labels)
        # A target's weight is its chance of being drawn.
        pairs = ((label, self.answer(corpus, label)) for label in labels)
        return [
            SensesItem(self._means[id(label)], self.rows(label), replace(answer, weight=1.0))
            for label, answer in pairs
            if rng.random() < answer.weight
        ]

    def _read(self, corpus: Corpus) -> None:
        """The whole corpus at once, so that a resumed run reads it in the same batches."""
        labels = corpus.labels()
        if id(labels[0]) not in self._means:
            questions, network = [label.question for label in labels], self.network.eval()
            means = target_means(self.encoder, network.runner(), questions, network.width)
            self._means.update(zip(map(id, labels), means.astype(np.float32), strict=True))

    def batches(self, items: list[SensesItem], rng: random.Random) -> list[list[SensesItem]]:
        rng.shuffle(items)
        batches, size = [], self.stage.batch_targets
        for first in range(_ROUNDS):
            part = _by_word(items[first::_ROUNDS], rng)
            batches += [part[start : start + size] for start in range(0, len(part), size)]
        return batches

    def loss(self, items: Sequence[SensesItem]) -> Tensor:
        means = torch.from_numpy(np.stack([item.mean for item in items])).to(self.network.device)
        candidates, answers = [item.rows for item in items], [item.answer for item in items]
        return self.table_loss(means, candidates, answers) * self.unit


def _by_word(items: list[SensesItem], rng: random.Random) -> list[SensesItem]:
    """Each word's targets together, and the words in random order."""
    places = {item.rows[0]: rng.random() for item in items}
    return sorted(items, key=lambda item: places[item.rows[0]])
