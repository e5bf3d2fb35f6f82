"""What the stages that learn a shortlist's sense vectors share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder

from .bridge import Checkpoint
from .corpus import Corpus, Label
from .labelled_task import LabelledTask
from .loss import Answer, choice_loss
from .recipe import ShortlistStage
from .sense_table import SenseTable
from .surroundings import Entry, Surroundings
from .task import Item, Setup

_TOKENS_PER_TARGET = 6


class TableTask(LabelledTask[Item]):
    stage: ShortlistStage
    afresh = False
    """The space is a new one, in which no earlier vector has a meaning."""

    def __init__(self, stage: ShortlistStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        assert isinstance(setup.origin.encoding, ShortlistEncoding)
        self.encoder = ShortlistEncoder(self.vocabulary, setup.origin.encoding)
        self.senses = self._senses()
        earlier, width = setup.origin.space, self.network.width
        size = earlier["vectors"].shape[1] if earlier else min(stage.dimensions, width)
        words = self.network.encoder.get_input_embeddings().weight.detach().cpu()
        around = Surroundings(self.senses, self.vocabulary, words) if stage.surroundings else None
        self.table = SenseTable(self.senses, width, size, around).to(self.network.device)
        self.model["table"] = self.table
        self.unit = _TOKENS_PER_TARGET / stage.batch_tokens
        """The loss is scaled by a constant, so that a target counts the same in any batch."""

    def _senses(self) -> list[Entry]:
        """All senses of the inventories' ambiguous words.

        A model folder brings finished vectors, so after one only the corpora's words are needed.
        """
        origin = self.setup.origin
        corpora = sorted(self.setup.corpora, key=lambda corpus: corpus.inventory.signature)
        if origin.space and not origin.training.get("model") and not self.afresh:
            words = [
                (label.question.senses, one.inventory) for one in corpora for label in one.labels()
            ]
        else:
            homes = dict.fromkeys(corpus.inventory for corpus in corpora)
            words = [(home.lookup(*word), home) for home in homes for word in list(home.words())]
        found: dict[int, Entry] = {}
        for senses, home in words:
            for sense in senses if len(senses) > 1 else ():
                found.setdefault(sense.fingerprint, (sense, home))
        return list(found.values())

    def begin(self) -> None:
        """Go on from an earlier stage's table, or from its finished vectors."""
        earlier, ours = self._earlier_table(), self.table.state_dict()
        if earlier and all(earlier[name].shape == ours[name].shape for name in ours):
            self.table.load_state_dict(earlier)
        else:
            self.table.begin(self.definitions(), self.setup.origin.space)

    def definitions(self) -> Tensor:
        """Each sense's embedded definition."""
        if earlier := self._earlier_table():
            return earlier["definitions"]
        means = np.empty((len(self.senses), self.network.width), np.float32)
        inputs = [self.encoder.gloss(sense) for sense, _ in self.senses]
        for index, states in self.network.eval().runner()(inputs):
            means[index] = states.mean(0)
        return torch.from_numpy(means)

    def _earlier_table(self) -> dict[str, Tensor]:
        """The table of the stage that this one starts from, if it had just these senses."""
        earlier = self.setup.origin.training.get("model", {})
        table = {k.removeprefix("table."): v for k, v in earlier.items() if k.startswith("table.")}
        known = self.setup.origin.space.get("fingerprints", torch.empty(0)).tolist()
        fits = table and len(table["definitions"]) == len(known)
        return table if fits and set(known) == set(self.table.rows) else {}

    def table_optimizers(self) -> list[torch.optim.Optimizer]:
        table, stage = self.table, self.stage
        sparse = [table.own.weight, table.shared.weight]
        dense = [weight for weight in table.parameters() if all(weight is not s for s in sparse)]
        # Starting from the size of one surprising target's gradient, Adagrad moves a rare sense
        # in proportion to its error, and a frequent one ever less.
        surprise = (1.2 * self.unit / stage.accumulate) ** 2
        return [
            torch.optim.AdamW(dense, stage.head_rate, weight_decay=stage.weight_decay, fused=True),
            torch.optim.Adagrad(sparse, stage.sense_rate, initial_accumulator_value=surprise),
        ]

    def checkpoint(self) -> Checkpoint:
        earlier = {} if self.afresh else self.setup.origin.space
        return replace(super().checkpoint(), space=self.table.space(earlier))

    def rows(self, label: Label) -> list[int]:
        return [self.table.rows[sense.fingerprint] for sense in label.question.senses]

    def weight(self, corpus: Corpus, label: Label) -> float:
        if corpus.spec.source == "definitions":
            return 0.5
        count = self.counts[label.sense.id] if corpus.natural else 0
        return float(min(1.0, (20 / (count + 1)) ** 0.4))

    def answer(self, corpus: Corpus, label: Label) -> Answer:
        taught = None if label.teacher is None else self.teacher_weight(corpus) * label.teacher
        return Answer(
            list(label.gold), self.prior(corpus, label), self.weight(corpus, label), taught
        )

    def table_loss(
        self, means: Tensor, candidates: Sequence[list[int]], answers: Sequence[Answer]
    ) -> Tensor:
        """`means` are the targets' mean states, and `candidates` the rows of their senses."""
        targets = functional.normalize(self.table.target(means).float(), dim=1)
        scale, most = self.encoder.encoding.scale * self.stage.sharpness, max(map(len, candidates))
        grid = torch.tensor([rows + rows[:1] * (most - len(rows)) for rows in candidates])
        rows, columns = torch.unique(grid.to(means.device), return_inverse=True)
        whole, read = (scale * (targets @ v.T).float().gather(1, columns) for v in self.table(rows))
        alone = choice_loss(read, answers, with_prior=False)
        return choice_loss(whole, answers) + self.stage.definition_weight * alone
