"""Training the shortlist: all targets of a sentence in one pass."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Tokens, pad

from .corpus import Corpus, Example
from .loss import Answer
from .table_task import TableTask

_WORTHWHILE = 0.12
"""A sentence with less target weight for each word than this is drawn less often."""
_READING_WEIGHT = 10.0
"""Weight of the loss that keeps the encoder able to embed a definition as it first did."""


@dataclass(slots=True)
class ShortlistItem:
    tokens: Tokens
    spans: list[tuple[int, int]]
    rows: list[list[int]]
    answers: list[Answer]
    defines: int | None = None

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class ShortlistTask(TableTask[ShortlistItem]):
    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [*super().optimizers(), *self.table_optimizers()]

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[ShortlistItem]:
        self.teach([label for example in examples for label in example])
        items = []
        for example in examples:
            worth = sum(self.weight(corpus, label) for label in example)
            if corpus.natural and worth < rng.random() * _WORTHWHILE * len(
                example[0].question.words
            ):
                continue
            for tokens, targets in self.encoder.readings([label.question for label in example]):
                labels = [example[index] for index, _, _ in targets]
                item = ShortlistItem(
                    tokens,
                    [(first, stop) for _, first, stop in targets],
                    [self.rows(label) for label in labels],
                    [self.answer(corpus, label) for label in labels],
                )
                if corpus.spec.source == "definitions":
                    item.defines = self.table.rows[labels[0].sense.fingerprint]
                else:
                    item.tokens = self._with_gaps(item, rng)
                items.append(item)
        return items

    def _with_gaps(self, item: ShortlistItem, rng: random.Random) -> Tokens:
        """Hide some tokens, so that a sentence seen again is not quite the same."""
        ids, rate, mask = list(item.tokens.ids), self.stage.word_dropout, self.vocabulary.mask
        if rate and mask is not None:
            ids[1:-1] = [mask if rng.random() < rate else token for token in ids[1:-1]]
        return Tokens(ids)

    def loss(self, items: Sequence[ShortlistItem]) -> Tensor:
        states = self.network.read(pad([item.tokens for item in items]))
        spans = [(row, *span) for row, item in enumerate(items) for span in item.spans]
        candidates = [rows for item in items for rows in item.rows]
        answers = [answer for item in items for answer in item.answers]
        loss = self.table_loss(_means(states, spans), candidates, answers)

        defined = [(row, item) for row, item in enumerate(items) if item.defines is not None]
        if defined:
            means = _means(states, [(row, 0, item.length) for row, item in defined])
            wanted = self.table.definitions[[item.defines for _, item in defined]]
            loss = loss + _READING_WEIGHT * (1 - functional.cosine_similarity(means, wanted)).sum()
        return loss * self.unit


def _means(states: Tensor, spans: list[tuple[int, int, int]]) -> Tensor:
    """The mean state of each span, given as a row, a start and a stop."""
    rows, first, stop = torch.tensor(spans, device=states.device).T
    sums = functional.pad(states.cumsum(1), (0, 0, 1, 0))
    means: Tensor = (sums[rows, stop] - sums[rows, first]) / (stop - first)[:, None]
    return means
