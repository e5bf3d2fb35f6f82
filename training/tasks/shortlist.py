"""Training the shortlist on labels: all targets of a passage in one pass."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Tokens, pad
from esc_cli.engine.vocabulary import Vocabulary

from ..bridge import Checkpoint, networks
from ..data.corpus import Corpus
from ..data.labels import Example
from .base import Setup
from .labelled import LabelledTask
from .loss import Answer
from .table_head import TableHead, TableStage

_READING_WEIGHT = 10.0
"""Weight of the loss that keeps the encoder able to embed a definition as it first did."""


class ShortlistStage(TableStage, kw_only=True, frozen=True, tag="shortlist"):
    pass


@dataclass(slots=True)
class ShortlistItem:
    tokens: Tokens
    rows: list[list[int]]
    answers: list[Answer]
    defines: int | None = None

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class ShortlistTask(LabelledTask[ShortlistItem]):
    stage: ShortlistStage

    def __init__(self, stage: ShortlistStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        self.head = TableHead(stage, setup, afresh=False)
        self.model["table"] = self.head.table

    def begin(self) -> None:
        self.head.begin()

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [*super().optimizers(), *self.head.optimizers()]

    def checkpoint(self) -> Checkpoint:
        return replace(super().checkpoint(), space=self.head.space())

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[ShortlistItem]:
        self.teachers.label([label for example in examples for label in example])
        items, head = [], self.head
        for example in examples:
            answers = [self.answer(corpus, label) for label in example]
            for tokens, asked in head.encoder.readings([label.question for label in example]):
                rows = [head.rows(example[index]) for index in asked]
                item = ShortlistItem(tokens, rows, [answers[index] for index in asked])
                if corpus.spec.source != "definitions":
                    item.tokens = with_gaps(tokens, self.stage.word_dropout, self.vocabulary, rng)
                elif head.encoder.encoding.glosses == "whole":
                    item.defines = head.table.rows[example[0].sense.fingerprint]
                items.append(item)
        return items

    def loss(self, items: Sequence[ShortlistItem]) -> Tensor:
        batch, table = pad([item.tokens for item in items]), self.head.table
        states, early = self.network.read_with_exit(batch)
        targets = [table.target(networks.span_means(states, batch))]
        if table.exit and early is not None:
            targets.append(table.exit(networks.span_means(early, batch)))
        candidates = [rows for item in items for rows in item.rows]
        loss = self.head.loss(targets, candidates, [a for item in items for a in item.answers])

        defined = {row: item.defines for row, item in enumerate(items) if item.defines is not None}
        if defined:
            means = torch.stack([states[row, : items[row].length].mean(0) for row in defined])
            cosines = functional.cosine_similarity(means, table.definitions[list(defined.values())])
            loss = loss + _READING_WEIGHT * self.head.unit * (1 - cosines).sum()
        return loss


def with_gaps(tokens: Tokens, rate: float, vocabulary: Vocabulary, rng: random.Random) -> Tokens:
    """Hide some tokens, so that a passage seen again is not quite the same."""
    ids, mask = list(tokens.ids), vocabulary.mask
    if rate and mask is not None:
        ids[1:-1] = [mask if rng.random() < rate else token for token in ids[1:-1]]
    return tokens._replace(ids=ids)
