"""Learning a shortlist's senses afresh behind an encoder that stays as it is.

Each target is read once, so an epoch takes seconds and a batch can be large.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Floats
from esc_cli.engine.shortlist import target_means

from ..bridge import Checkpoint
from ..data.corpus import Corpus
from ..data.labels import Example
from ..data.spec import Count, Share
from ..teachers import chunks
from .base import Setup
from .labelled import LabelledTask
from .loss import Answer
from .table_head import TableHead, TableStage

_ROUNDS = 8
"""A word's targets share a batch, which then has fewer senses, but in so many parts an epoch."""


class SensesStage(TableStage, kw_only=True, frozen=True, tag="senses"):
    batch_targets: Count = 384
    feature_dropout: Share = 0.0

    @property
    def stock(self) -> bool:
        return True

    def problem(self) -> str | None:
        if self.adapters or self.encoding.exit_layer:
            return "reads its encoder as it is, without `adapters` or an `exit_layer`"
        return super().problem()


@dataclass(slots=True)
class SensesItem:
    mean: Floats
    rows: list[int]
    answer: Answer
    length: int = 1


class SensesTask(LabelledTask[SensesItem]):
    stage: SensesStage

    def __init__(self, stage: SensesStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        self.network.requires_grad_(False)
        self.head = TableHead(stage, setup, afresh=True)
        self.model["table"] = self.head.table
        self._means: dict[int, Floats] = {}
        self._items: dict[int, tuple[float, SensesItem]] = {}
        for corpus in setup.corpora:
            for labels in chunks(corpus.labels()):
                questions = [label.question for label in labels]
                means = target_means(self.head.encoder, self.head.runner, questions)
                self._means.update(zip(map(id, labels), means.astype(np.float16), strict=True))
        # A stock encoder's features differ in size by orders of magnitude.
        self._centre, self._spread = torch.zeros(1), torch.ones(1)
        if setup.origin.encoding.layers:
            every = list(self._means.values())
            sample = torch.from_numpy(np.stack(every[:: max(1, len(every) // 20_000)])).float()
            self._centre, self._spread = sample.mean(0), sample.std(0) + 1e-6

    def begin(self) -> None:
        self.head.begin()

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return self.head.optimizers()

    def checkpoint(self) -> Checkpoint:
        space = self.head.space()
        space["target.weight"] = space["target.weight"] / self._spread
        space["target.bias"] = space["target.bias"] - (space["target.weight"] * self._centre).sum(1)
        return replace(super().checkpoint(), space=space)

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[SensesItem]:
        labels = [label for example in examples for label in example]
        self.teachers.label(labels)
        for label in labels:
            if id(label) not in self._items:
                answer = self.answer(corpus, label)
                drawn = replace(answer, weight=max(1.0, answer.weight))
                item = SensesItem(self._means[id(label)], self.head.rows(label), drawn)
                self._items[id(label)] = answer.weight, item
        # A weight under 1 is a target's chance of being drawn.
        pairs = (self._items[id(label)] for label in labels)
        return [item for weight, item in pairs if rng.random() < weight]

    def batches(self, items: list[SensesItem], rng: random.Random) -> list[list[SensesItem]]:
        rng.shuffle(items)
        batches, size = [], self.stage.batch_targets
        for first in range(_ROUNDS):
            part = _by_word(items[first::_ROUNDS], rng)
            batches += [part[start : start + size] for start in range(0, len(part), size)]
        return batches

    def loss(self, items: Sequence[SensesItem]) -> Tensor:
        means = torch.from_numpy(np.stack([item.mean for item in items])).float()
        means = ((means - self._centre) / self._spread).to(self.network.device)
        targets = self.head.table.target(functional.dropout(means, self.stage.feature_dropout))
        return self.head.loss([targets], [one.rows for one in items], [one.answer for one in items])


def _by_word(items: list[SensesItem], rng: random.Random) -> list[SensesItem]:
    """Each word's targets together, and the words in random order."""
    places = {item.rows[0]: rng.random() for item in items}
    return sorted(items, key=lambda item: places[item.rows[0]])
