"""Training ESCHER: which candidates an input shows, and the loss on its spans."""

from __future__ import annotations

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from esc_cli.engine.batching import Tokens, pad
from esc_cli.engine.decision import leading
from esc_cli.engine.escher import EscherEncoder
from esc_cli.engine.question import Ragged
from esc_cli.engine.settings import EscherEncoding
from esc_cli.inventory.base import Sense

from ..data.corpus import Corpus
from ..data.labels import Example, Label, bare
from ..data.spec import Count, Share
from ..teachers import ask
from .base import Setup
from .labelled import LabelledStage, LabelledTask
from .loss import MASKED, Answer, choice_loss

_STANDARD_SAMPLE = 32
_SURE = 0.9
_SURE_SHARE = 0.1
"""Of the targets that the shortlist gets right and is sure of, this share is still trained on."""


class EscherStage(LabelledStage, kw_only=True, frozen=True, tag="escher"):
    encoding: EscherEncoding = EscherEncoding()
    embeddings_from: str | None = None
    """Take this encoder's word embeddings, so that two networks store them once."""
    loss: Literal["positions", "candidates"] = "positions"
    rivals: Count | None = None
    """Wrong senses beside the right one; all of them if unset."""
    shortlist: str | None = None
    """Train on the targets that this shortlist doubts and the rivals that it names."""
    gloss_noise: float = 0.0
    """Mean number of unrelated definitions added."""
    bare_glosses: Share = 0.0
    """Share of inputs whose definitions come without synonyms, as in a plain dictionary."""
    thin_above: Count | None = None
    """Senses with more instances than this are drawn less often."""

    @property
    def network(self) -> str:
        return "escher"

    def sources(self) -> list[str]:
        return [*super().sources(), *filter(None, [self.shortlist])]


@dataclass(slots=True)
class EscherItem:
    tokens: Tokens
    answer: Answer

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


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
        self.shortlist = setup.library.decider(stage.shortlist) if stage.shortlist else None

    @torch.no_grad()
    def begin(self) -> None:
        """A new network that standardises its states starts as their cosines alone."""
        standard, head = self.network.standard, self.network.head
        if standard is None or head is None or self.stage.start:
            return
        rng, corpus = random.Random(0), self.setup.corpora[0]
        labels = rng.choices(corpus.labels(), k=_STANDARD_SAMPLE)
        inputs = [
            self.encoder.encode(one.question.among(one.question.senses[:2])) for one in labels
        ]
        states = torch.cat([self.network.eval().read(pad([one]))[0, 1:-1] for one in inputs])
        standard.bias.copy_(-states.mean(0))
        standard.weight.copy_(1 / states.std(0))
        nn.init.zeros_(head.weight)

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[EscherItem]:
        labels = [label for example in examples for label in example]
        self.teachers.label([label for label in labels if not label.gold])
        labels = [label for label in labels if rng.random() < self._chance(label)]
        if self.shortlist:
            new = [label for label in labels if label.shortlist is None]
            for label, probabilities in zip(new, ask(self.shortlist, new), strict=True):
                label.shortlist = probabilities
            labels = [label for label in labels if _doubted(label) or rng.random() < _SURE_SHARE]
        self.teachers.label(labels)
        gold = [label.sense for label in corpus.labels() if label.gold]
        noise = GlossNoise(gold, self.stage.gloss_noise)
        return [self._item(corpus, label, noise, rng) for label in labels]

    def _chance(self, label: Label) -> float:
        count = self.counts[label.sense.id]
        return (self.stage.thin_above / count) ** 0.5 if self.stage.thin_above and count else 1.0

    def _item(
        self, corpus: Corpus, label: Label, noise: GlossNoise, rng: random.Random
    ) -> EscherItem:
        own, gold = label.question.senses, label.gold[0]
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
            answer.teacher = self.teacher_weight(label) * taught / taught.sum()
        return EscherItem(self.encoder.encode(label.question.among(senses)), answer)

    def _rivals(self, label: Label, rng: random.Random) -> list[int]:
        senses, most = label.question.senses, self.stage.rivals
        wrong = [index for index in range(len(senses)) if index not in label.gold]
        if label.shortlist is not None:
            likely = leading(Ragged([len(senses)]), label.shortlist, (most or len(senses)) + 1)
            order = np.argsort(-label.shortlist, kind="stable").tolist()
            return [n for n in order if likely[n] and n in wrong][:most] or [rng.choice(wrong)]
        # Sorting by weighted exponential waits draws without replacement.
        wrong.sort(key=lambda index: rng.expovariate((self.counts[senses[index].id] + 1) ** 0.5))
        return wrong[:most]

    def loss(self, items: Sequence[EscherItem]) -> Tensor:
        inputs, answers = [item.tokens for item in items], [item.answer for item in items]
        if self.stage.loss == "positions":
            return self._position_loss(inputs, answers)
        outputs = self.network(pad(inputs))
        glosses, targets = (torch.from_numpy(rows) for rows in self.encoder.span_rows(inputs))
        logits = outputs["logits"][glosses[:, 0]]
        if weight := self.encoder.encoding.cosine:
            means = functional.normalize(outputs["means"], dim=1)
            logits = logits + weight * (means[glosses] * means[targets]).sum((1, 2))
        rows = torch.split(logits, [len(answer.prior) for answer in answers])
        return choice_loss(nn.utils.rnn.pad_sequence(list(rows), True), answers) / len(items)

    def _position_loss(self, inputs: list[Tokens], answers: list[Answer]) -> Tensor:
        """The paper's: the right definition's first and last token among all tokens."""
        assert self.network.head is not None
        batch, step, device = pad(inputs), self.encoder.spans_per_gloss, self.network.device
        logits = self.network.head(self.network.read(batch)).float()
        spans = (one.spans[1 + step * a.gold[0]] for one, a in zip(inputs, answers, strict=True))
        gold = torch.tensor([(first, stop - 1) for first, stop in spans], device=device)
        beyond = torch.from_numpy(np.arange(batch.ids.shape[1]) >= batch.lengths[:, None])
        return functional.cross_entropy(
            logits.masked_fill(beyond[..., None].to(device), MASKED), gold
        )


def _doubted(label: Label) -> bool:
    assert label.shortlist is not None
    return bool(label.shortlist[list(label.gold)].sum() < _SURE)
