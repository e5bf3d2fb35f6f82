"""Training ESCHER: which candidates an input shows, and the loss on its spans."""

from __future__ import annotations

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import pad
from esc_cli.engine.decision import best_rivals
from esc_cli.engine.escher import Encoded, EscherEncoder
from esc_cli.engine.settings import EscherEncoding
from esc_cli.inventory.base import Sense

from .corpus import Corpus, Example, Label, bare
from .labelled_task import LabelledTask, ask
from .loss import MASKED, Answer, choice_loss
from .recipe import EscherStage
from .task import Setup

_SURE = 0.9
_SURE_SHARE = 0.1
"""Of the targets that the shortlist gets right and is sure of, this share is still trained on."""


@dataclass(slots=True)
class EscherItem:
    encoded: Encoded
    answer: Answer

    @property
    def length(self) -> int:
        return len(self.encoded.tokens.ids)


class GlossNoise:
    """Unrelated definitions: Poisson-many, each drawn by its gold frequency."""

    def __init__(self, gold: Sequence[Sense], mean: float) -> None:
        self.gold, self.mean = gold, mean

    def draw(self, own: Sequence[Sense], rng: random.Random) -> list[Sense]:
        # The arrivals of a unit-rate process before time `mean` are Poisson-many.
        arrivals = itertools.accumulate(rng.expovariate(1) for _ in itertools.count())
        wanted = sum(1 for _ in itertools.takewhile(lambda time: time < self.mean, arrivals))
        taken = {sense.concept for sense in own}
        noise: list[Sense] = []
        for _ in range(100 * wanted):
            sense = rng.choice(self.gold)
            if sense.concept not in taken:
                taken.add(sense.concept)
                noise.append(sense)
            if len(noise) == wanted:
                break
        return noise


class EscherTask(LabelledTask[EscherItem]):
    stage: EscherStage

    def __init__(self, stage: EscherStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        assert isinstance(setup.origin.encoding, EscherEncoding)
        self.encoder = EscherEncoder(self.vocabulary, setup.origin.encoding)
        self.shortlist = setup.find(stage.shortlist) if stage.shortlist else None

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[EscherItem]:
        labels = [label for example in examples for label in example]
        self.teach([label for label in labels if not label.gold])
        labels = [label for label in labels if rng.random() < self._chance(label)]
        if self.shortlist:
            new = [label for label in labels if label.shortlist is None]
            for label, chances in zip(new, ask(self.shortlist, new), strict=True):
                label.shortlist = chances
            labels = [label for label in labels if _doubted(label) or rng.random() < _SURE_SHARE]
        self.teach(labels)
        gold = [label.sense for label in corpus.labels() if label.gold]
        noise = GlossNoise(gold, self.stage.gloss_noise)
        return [self._item(corpus, label, noise, rng) for label in labels]

    def _chance(self, label: Label) -> float:
        count = self.counts[label.sense.id]
        return (self.stage.thin_above / count) ** 0.5 if self.stage.thin_above and count else 1.0

    def _item(
        self, corpus: Corpus, label: Label, noise: GlossNoise, rng: random.Random
    ) -> EscherItem:
        own, gold = label.question.senses, rng.choice(label.gold)
        shown = [(index, own[index]) for index in (gold, *self._rivals(label, rng))]
        shown += [(-1, sense) for sense in noise.draw(own, rng)]
        if rng.random() < self.stage.bare_glosses:
            shown = [(index, bare(sense)) for index, sense in shown]
        rng.shuffle(shown)
        groups = [shown[g.start : g.stop] for g in self.encoder.groups([one for _, one in shown])]
        indices, senses = zip(*next(g for g in groups if gold in dict(g)), strict=True)
        rows = list(indices)  # Noise has index -1, and so the value appended below.
        answer = Answer([rows.index(gold)], np.append(self.prior(corpus, label), 0)[rows])
        if label.teacher is not None:
            taught = np.append(label.teacher + 1e-6, 0)[rows]
            answer.teacher = self.teacher_weight(corpus) * taught / taught.sum()
        return EscherItem(self.encoder.encode(label.question._replace(senses=senses)), answer)

    def _rivals(self, label: Label, rng: random.Random) -> list[int]:
        senses, most = label.question.senses, self.stage.rivals
        wrong = [index for index in range(len(senses)) if index not in label.gold]
        if label.shortlist is not None:
            likely = best_rivals(label.shortlist.tolist(), (most or len(senses)) + 1)
            return [index for index in likely if index in wrong][:most] or [rng.choice(wrong)]
        # Sorting by weighted exponential waits draws without replacement.
        wrong.sort(key=lambda index: rng.expovariate((self.counts[senses[index].id] + 1) ** 0.5))
        return wrong[:most]

    def loss(self, items: Sequence[EscherItem]) -> Tensor:
        batch = pad([item.encoded.tokens for item in items])
        states = self.network.read(batch)
        most = max(len(item.encoded.spans) for item in items)
        padded = [
            [one.target, *one.spans, *[(0, 0)] * (most - len(one.spans))]
            for one in (item.encoded for item in items)
        ]
        spans = torch.tensor(padded, device=states.device)
        positions = torch.arange(states.shape[1], device=states.device)
        if self.stage.loss == "positions":
            gold = spans[range(len(items)), [item.answer.gold[0] + 1 for item in items]]
            beyond = positions >= torch.from_numpy(batch.lengths).to(states.device)[:, None]
            return functional.cross_entropy(
                states[..., :2].masked_fill(beyond[..., None], MASKED), gold
            )
        logits = states[..., :2].gather(1, spans[:, 1:]).sum(-1)
        if weight := self.encoder.encoding.cosine:
            inside = (positions >= spans[..., :1]) & (positions <= spans[..., 1:])
            means = functional.normalize(inside.float() @ states[..., 2:], dim=-1)
            logits = logits + weight * (means[:, 1:] * means[:, :1]).sum(-1)
        return choice_loss(logits, [item.answer for item in items]) / len(items)


def _doubted(label: Label) -> bool:
    assert label.shortlist is not None
    return bool(label.shortlist[list(label.gold)].sum() < _SURE)
