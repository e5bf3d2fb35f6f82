"""What ESCHER and the shortlist share in training: epochs of labelled targets, and F1."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from esc_cli.engine.batching import Floats
from esc_cli.engine.decision import Decider

from ..bridge import networks
from ..data.corpus import Corpus
from ..data.labels import Example, Label
from ..teachers import Teachers, ask
from .base import Item, Setup, Task, Training
from .loss import Answer

_BEST_SHARE = 0.4
"""Of a label's loss, for its best sense alone. For the rest, any of its senses will do."""


class LabelledStage(Training, kw_only=True, frozen=True):
    def problem(self) -> str | None:
        if any(corpus.source == "wic" for corpus in self.corpora + self.dev):
            return "has WiC pairs, which only a contrastive stage can use"
        return super().problem()


class LabelledTask(Task[Item]):
    def __init__(self, stage: Training, setup: Setup) -> None:
        super().__init__(stage, setup)
        self.teachers = Teachers(setup.library, stage.teachers())

    @abstractmethod
    def items(self, corpus: Corpus, examples: list[Example], rng: random.Random) -> list[Item]:
        """This epoch's model inputs."""

    def validate(self) -> dict[str, float]:
        """F1 on the ambiguous targets of each development corpus, by the production rule."""
        return {
            corpus.name + title: f1(decider, corpus.labels())
            for title, decider in self._deciders().items()
            for corpus in self.setup.dev
        }

    def _deciders(self) -> dict[str, Decider]:
        now = self.checkpoint()
        whole = self.setup.library.frozen(now) or self.network.runner()
        return {
            f" by its {name}" if depth else "": networks.decider(
                now, whole, self.network.runner(depth) if depth else None
            )
            for name, depth in now.encoding.graphs().items()
        }

    def batches(self, items: list[Item], rng: random.Random) -> list[list[Item]]:
        """Inputs of similar length, within the budget of padded tokens."""
        rng.shuffle(items)
        batches: list[list[Item]] = [[]]
        for item in sorted(items, key=lambda item: item.length):
            if batches[-1] and (len(batches[-1]) + 1) * item.length > self.stage.batch_tokens:
                batches.append([])
            batches[-1].append(item)
        rng.shuffle(batches)
        return [batch for batch in batches if batch]

    def epoch(self, number: int) -> list[list[Item]]:
        rng = random.Random(f"{self.stage.seed} {number}")
        parts = [
            self.items(corpus, self._draw(corpus, number), rng) for corpus in self.setup.corpora
        ]
        if not self.stage.alternate:
            return self.batches([item for part in parts for item in part], rng)
        streams = [self.batches(part, rng) for part in parts if part]
        turns = range(max(map(len, streams), default=0))
        return [stream[turn % len(stream)] for turn in turns for stream in streams]

    def _draw(self, corpus: Corpus, epoch: int) -> list[Example]:
        """Epochs take turns through the corpus, so that a small share still covers all of it."""
        order = random.Random(self.stage.seed).sample(corpus.examples, len(corpus.examples))
        size = max(1, round(len(order) * corpus.spec.share))
        return [order[index % len(order)] for index in range(epoch * size, (epoch + 1) * size)]

    def teacher_weight(self, label: Label) -> float:
        return self.stage.teacher_weight if label.given else 1.0

    def answer(self, corpus: Corpus, label: Label) -> Answer:
        """Frequent senses weigh less. Of a stand-off label's senses, the first is the best."""
        taught = None if label.teacher is None else self.teacher_weight(label) * label.teacher
        count = self.counts[label.sense.id] if corpus.natural else 0
        weight = 0.5 if corpus.spec.source == "definitions" else min(1.0, (20 / (count + 1)) ** 0.4)
        if corpus.spec.standoff and len(label.gold) > 1:
            taught = np.zeros(len(label.question.senses)) if taught is None else taught
            taught[label.gold[0]] += _BEST_SHARE * (1 - taught.sum())
        weight = corpus.weight(label) or weight
        return Answer(list(label.gold), self.prior(corpus, label), weight, taught)

    def prior(self, corpus: Corpus, label: Label) -> Floats:
        """The weighted log prior, without this instance's own label, which would give it away."""
        counts = np.array([self.counts[sense.id] for sense in label.question.senses], np.float32)
        counts[label.gold[0]] -= bool(corpus.counts) and label.given
        prior: Floats = self.stage.prior * corpus.natural * np.log(counts + 0.5)
        return prior


def f1(decider: Decider, labels: Sequence[Label]) -> float:
    """With one answer for each target, F1 is the share of right ones."""
    pairs = zip(labels, ask(decider, labels), strict=True)
    return 100 * sum(int(row.argmax()) in label.gold for label, row in pairs) / len(labels)
