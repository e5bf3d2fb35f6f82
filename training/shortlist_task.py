"""Training the shortlist: all targets of a sentence in one pass."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Tokens, pad
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder
from esc_cli.inventory.base import Inventory, Sense

from .bridge import Checkpoint
from .corpus import Corpus, Example, Label
from .loss import Answer, choice_loss
from .recipe import ShortlistStage
from .sense_table import SenseTable
from .sense_task import SenseTask
from .task import Setup

_TOKENS_PER_TARGET = 6
"""The loss is divided by a constant, so that a target counts the same in any batch."""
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


class ShortlistTask(SenseTask[ShortlistItem]):
    stage: ShortlistStage

    def __init__(self, stage: ShortlistStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        assert isinstance(setup.origin.encoding, ShortlistEncoding)
        self.encoder = ShortlistEncoder(self.vocabulary, setup.origin.encoding)
        self.senses = self._senses()
        earlier, width = setup.origin.space, self.network.width
        size = earlier["vectors"].shape[1] if earlier else min(stage.dimensions, width)
        self.table = SenseTable(self.senses, width, size).to(self.network.device)
        self.model["table"] = self.table

    def _senses(self) -> list[tuple[Sense, Inventory]]:
        """All senses of the inventories' ambiguous words.

        A model folder brings finished vectors, so after one only the corpora's words are needed.
        """
        origin = self.setup.origin
        corpora = sorted(self.setup.corpora, key=lambda corpus: corpus.inventory.signature)
        if origin.space and not origin.training.get("model"):
            words = [
                (label.question.senses, one.inventory) for one in corpora for label in one.labels()
            ]
        else:
            homes = dict.fromkeys(corpus.inventory for corpus in corpora)
            words = [(home.lookup(*word), home) for home in homes for word in list(home.words())]
        found: dict[int, tuple[Sense, Inventory]] = {}
        for senses, home in words:
            for sense in senses if len(senses) > 1 else ():
                found.setdefault(sense.fingerprint, (sense, home))
        return list(found.values())

    def begin(self) -> None:
        """Go on from an earlier stage's table, or embed every definition to start a new one."""
        earlier = self.setup.origin.training.get("model", {})
        table = {k.removeprefix("table."): v for k, v in earlier.items() if k.startswith("table.")}
        known = self.setup.origin.space.get("fingerprints", torch.empty(0)).tolist()
        if table and len(table["definitions"]) == len(known) and set(known) == set(self.table.rows):
            self.table.load_state_dict(table)
            return
        means = np.empty((len(self.senses), self.network.width), np.float32)
        inputs = [self.encoder.gloss(sense) for sense, _ in self.senses]
        for index, states in self.network.eval().runner()(inputs):
            means[index] = states.mean(0)
        self.table.begin(torch.from_numpy(means), self.setup.origin.space)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        table, stage = self.table, self.stage
        sparse = [table.own.weight, table.shared.weight]
        dense = [weight for weight in table.parameters() if all(weight is not s for s in sparse)]
        # Starting from the size of one surprising target's gradient, Adagrad moves a rare sense
        # in proportion to its error, and a frequent one ever less.
        surprise = (1.2 * _TOKENS_PER_TARGET / stage.batch_tokens / stage.accumulate) ** 2
        return [
            *super().optimizers(),
            torch.optim.AdamW(dense, stage.head_rate, weight_decay=stage.weight_decay, fused=True),
            torch.optim.Adagrad(sparse, stage.sense_rate, initial_accumulator_value=surprise),
        ]

    def checkpoint(self) -> Checkpoint:
        return replace(super().checkpoint(), space=self.table.space(self.setup.origin.space))

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[ShortlistItem]:
        self.teach([label for example in examples for label in example])
        items = []
        for example in examples:
            worth = sum(self._weight(corpus, label) for label in example)
            if corpus.natural and worth < rng.random() * _WORTHWHILE * len(
                example[0].question.words
            ):
                continue
            for tokens, targets in self.encoder.readings([label.question for label in example]):
                labels = [example[index] for index, _, _ in targets]
                item = ShortlistItem(
                    tokens,
                    [(first, stop) for _, first, stop in targets],
                    [
                        [self.table.rows[s.fingerprint] for s in one.question.senses]
                        for one in labels
                    ],
                    [self._answer(corpus, label) for label in labels],
                )
                if corpus.spec.source == "definitions":
                    item.defines = self.table.rows[labels[0].sense.fingerprint]
                else:
                    item.tokens = self._with_gaps(item, rng)
                items.append(item)
        return items

    def _weight(self, corpus: Corpus, label: Label) -> float:
        if corpus.spec.source == "definitions":
            return 0.5
        count = self.counts[label.sense.id] if corpus.natural else 0
        return float(min(1.0, (20 / (count + 1)) ** 0.4))

    def _answer(self, corpus: Corpus, label: Label) -> Answer:
        taught = None if label.teacher is None else self.teacher_weight(corpus) * label.teacher
        return Answer(
            list(label.gold), self.prior(corpus, label), self._weight(corpus, label), taught
        )

    def _with_gaps(self, item: ShortlistItem, rng: random.Random) -> Tokens:
        """Hide some tokens, so that a sentence seen again is not quite the same."""
        ids, rate, mask = list(item.tokens.ids), self.stage.word_dropout, self.vocabulary.mask
        if rate and mask is not None:
            ids[1:-1] = [mask if rng.random() < rate else token for token in ids[1:-1]]
        return Tokens(ids)

    def loss(self, items: Sequence[ShortlistItem]) -> Tensor:
        states = self.network.read(pad([item.tokens for item in items]))
        device, scale = states.device, self.encoder.encoding.scale
        spans = [(row, *span) for row, item in enumerate(items) for span in item.spans]
        targets = functional.normalize(self.table.target(_means(states, spans)).float(), dim=1)

        candidates = [rows for item in items for rows in item.rows]
        most = max(map(len, candidates))
        grid = torch.tensor([rows + rows[:1] * (most - len(rows)) for rows in candidates])
        rows, columns = torch.unique(grid.to(device), return_inverse=True)
        whole, read = (scale * (targets @ v.T).float().gather(1, columns) for v in self.table(rows))
        answers = [answer for item in items for answer in item.answers]
        loss = choice_loss(whole, answers)
        loss = loss + self.stage.definition_weight * choice_loss(read, answers, with_prior=False)

        defined = [(row, item) for row, item in enumerate(items) if item.defines is not None]
        if defined:
            means = _means(states, [(row, 0, item.length) for row, item in defined])
            wanted = self.table.definitions[[item.defines for _, item in defined]]
            loss = loss + _READING_WEIGHT * (1 - functional.cosine_similarity(means, wanted)).sum()
        return loss * _TOKENS_PER_TARGET / self.stage.batch_tokens


def _means(states: Tensor, spans: list[tuple[int, int, int]]) -> Tensor:
    """The mean state of each span, given as a row, a start and a stop."""
    rows, first, stop = torch.tensor(spans, device=states.device).T
    sums = functional.pad(states.cumsum(1), (0, 0, 1, 0))
    means: Tensor = (sums[rows, stop] - sums[rows, first]) / (stop - first)[:, None]
    return means
