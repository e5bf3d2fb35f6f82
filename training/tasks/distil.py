"""Distilling bi-encoders into one small shortlist: their answers, and their space itself."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Floats, Tokens, pad
from esc_cli.engine.priors import log_priors
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder, gloss_means, target_means

from ..bridge import Checkpoint, networks
from ..data.corpus import Corpus
from ..data.labels import Example, Label, bare
from ..data.spec import CorpusSpec, Count, Positive, Share
from ..data.tagged_corpus import read_tagged
from ..finder.joint import JointHeads, TaggedInput
from .base import Setup
from .labelled import LabelledStage, LabelledTask
from .loss import Answer, choice_loss
from .shortlist import with_gaps
from .student_space import StudentSpace
from .table_head import listed_senses
from .withholding import Bar

_FIRST_FIT = 600
"""The passages, and a tenth of the definitions, by which the projections are first fitted."""
_BAR_RATE, _BAR_WEIGHT = 5e-3, 0.05
"""Its gradient is kept small, as it is clipped together with the encoder's."""
_GLOSS_WEIGHT = 3.0
"""A definition costs the tokens of about this many targets."""


class DistilStage(LabelledStage, kw_only=True, frozen=True, tag="distil"):
    encoding: ShortlistEncoding = ShortlistEncoding()
    """It replaces that of the `start`."""
    dimensions: Count = 224
    head_rate: Positive = 3e-4
    word_dropout: Share = 0.0
    vector_weight: float = 2.0
    """Weight of the distance from where the teachers place a target or a definition."""
    exit_weight: float = 0.5
    bare_glosses: Share = 0.5
    finder: tuple[CorpusSpec, ...] = ()
    """Its states also learn to serve the heads that find targets, on these."""
    finder_weight: float = 0.6

    @property
    def keeps_encoding(self) -> bool:
        return False

    def problem(self) -> str | None:
        return super().problem() if self.teacher else "needs a `teacher`"


@dataclass(slots=True)
class DistilItem:
    """A passage with its targets, or a definition with no labels and its teachers' vector."""

    tokens: Tokens
    labels: list[Label]
    answers: list[Answer]
    gloss: Floats | None = None
    tagged: TaggedInput | None = None

    @property
    def length(self) -> int:
        return len(self.tokens.ids)


class DistilTask(LabelledTask[DistilItem]):
    stage: DistilStage

    def __init__(self, stage: DistilStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        assert isinstance(setup.origin.encoding, ShortlistEncoding)
        self.encoder = ShortlistEncoder(self.vocabulary, setup.origin.encoding)
        self.senses = [sense for sense, _ in listed_senses(setup, whole=True)]
        vectors = torch.from_numpy(self.teachers.sense_vectors(self.senses))
        self.space = StudentSpace(
            self.senses, vectors, stage.dimensions, self.network.width, self.encoder.encoding
        )
        self.model["space"] = self.space.to(self.network.device)
        self.bar = self.model["bar"] = Bar(len(self.space.axes)).to(self.network.device)
        self._uses = Counter(
            label.question.senses[0].id
            for corpus in setup.corpora
            for label in (corpus.labels() if corpus.natural else ())
        )
        self.heads: JointHeads | None = None
        if stage.finder:
            words, cache = self.encoder.encoding.passage_words, setup.library.cache
            tagged = read_tagged(stage.finder, setup.data, False, words, cache)
            self.heads = JointHeads(tagged, self.encoder, self.network.width)
            self.model["heads"] = self.heads.to(self.network.device)

    def begin(self) -> None:
        """Fit the projections to the encoder as it is."""
        rng, network = random.Random(0), self.network.eval()
        passages = [
            one for corpus in self.setup.corpora if corpus.natural for one in corpus.examples
        ]
        passages = passages or self.setup.corpora[0].examples
        labels = [
            label for one in rng.sample(passages, min(len(passages), _FIRST_FIT)) for label in one
        ]
        self.teachers.label(labels, vectors=True)
        wanted = torch.from_numpy(
            np.stack([one.vector for one in labels if one.vector is not None])
        ).float()
        self.space.choose_axes(wanted)
        for name, depth in self.encoder.encoding.graphs().items():
            means = target_means(
                self.encoder, network.runner(depth), [one.question for one in labels]
            )
            self.space.fit(
                "target" if name == "shortlist" else name, torch.from_numpy(means), wanted
            )
        senses = rng.sample(self.senses, min(len(self.senses), 10 * _FIRST_FIT))
        read = functional.normalize(
            torch.from_numpy(gloss_means(self.encoder, network.runner(), senses))
        )
        self.space.fit("gloss", read, torch.from_numpy(self.teachers.gloss_vectors(senses)))

    def optimizers(self) -> list[torch.optim.Optimizer]:
        space = torch.optim.AdamW(self.space.parameters(), self.stage.head_rate, fused=True)
        bar = torch.optim.AdamW(self.bar.parameters(), _BAR_RATE, fused=True)
        return [
            *super().optimizers(),
            space,
            bar,
            *([self.heads.optimizer()] if self.heads else []),
        ]

    def checkpoint(self) -> Checkpoint:
        bar = {name: value.cpu() for name, value in self.bar.layers.state_dict().items()}
        return replace(super().checkpoint(), space=self.space.arrays() | bar)

    def items(
        self, corpus: Corpus, examples: list[Example], rng: random.Random
    ) -> list[DistilItem]:
        labels = [label for example in examples for label in example]
        if corpus.spec.source == "definitions":
            return self._definitions(labels, rng)
        self.teachers.label(labels, vectors=True)
        items = []
        for example in examples:
            for tokens, asked in self.encoder.readings([label.question for label in example]):
                tagged = self.heads.inputs.get(tuple(tokens.ids)) if self.heads else None
                tokens = with_gaps(tokens, self.stage.word_dropout, self.vocabulary, rng)
                labels = [example[index] for index in asked]
                answers = [self._answer(corpus, one) for one in labels]
                items.append(DistilItem(tokens, labels, answers, tagged=tagged))
        return items

    def batches(self, items: list[DistilItem], rng: random.Random) -> list[list[DistilItem]]:
        """The finder's passages that have no targets are read for its heads alone."""
        shared = {id(item.tagged) for item in items}
        others = [
            DistilItem(Tokens(list(ids), []), [], [], tagged=one)
            for ids, one in (self.heads.inputs.items() if self.heads else ())
            if id(one) not in shared
        ]
        return super().batches(items + others, rng)

    def _definitions(self, labels: list[Label], rng: random.Random) -> list[DistilItem]:
        """The student also learns to do without the synonyms that its teachers saw."""
        senses = [label.sense for label in labels]
        shown = (bare(one) if rng.random() < self.stage.bare_glosses else one for one in senses)
        pairs = zip(shown, self.teachers.gloss_vectors(senses).astype(np.float16), strict=True)
        return [DistilItem(self.encoder.gloss(sense), [], [], vector) for sense, vector in pairs]

    def _answer(self, corpus: Corpus, label: Label) -> Answer:
        """Frequent words weigh less. The teachers' answers have a prior in any corpus."""
        uses = self._uses[label.question.senses[0].id]
        prior = self.stage.prior * np.array(log_priors(label.question.senses, self.counts))
        weight = corpus.weight(label) or min(1.0, (60 / (uses + 1)) ** 0.4)
        return replace(self.answer(corpus, label), weight=weight, prior=prior)

    def loss(self, items: Sequence[DistilItem]) -> Tensor:
        items = sorted(items, key=lambda item: item.gloss is not None)
        batch, space, stage = pad([item.tokens for item in items]), self.space, self.stage
        states, early = self.network.read_with_exit(batch)
        labels = [label for item in items for label in item.labels]
        means, loss = networks.span_means(states, batch), states.new_zeros(())
        if labels:
            targets = {"target": (1.0, means)}
            if early is not None:
                targets["exit"] = stage.exit_weight, networks.span_means(early, batch)
            answers = [answer for item in items for answer in item.answers]
            weights = means.new_tensor([answer.weight for answer in answers])
            wanted = space.projected([label.vector for label in labels])
            senses, columns = space.candidates([label.question.senses for label in labels])
            for name, (share, pooled) in targets.items():
                vectors = space.targets(name, pooled[: len(labels)])
                logits = self.encoder.encoding.scale * (vectors @ senses.T).float().gather(
                    1, columns
                )
                distance = weights @ (1 - (vectors * wanted).sum(1))
                loss = loss + share * (
                    choice_loss(logits, answers) + stage.vector_weight * distance
                )
                loss = loss + _BAR_WEIGHT * share * self.bar.loss(vectors, logits, labels)
        if glosses := [item.gloss for item in items if item.gloss is not None]:
            read = space.glosses(means[len(labels) :].reshape(len(glosses), -1))
            distance = (1 - (read * space.projected(glosses)).sum(1)).sum()
            loss = loss + _GLOSS_WEIGHT * stage.vector_weight * distance
        if self.heads:
            tagged = [item.tagged for item in items]
            found = self.heads.loss(tagged, batch, states, early, stage.exit_weight)
            loss = loss + stage.finder_weight * found
        return loss * 6 / stage.batch_tokens
