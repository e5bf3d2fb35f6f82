"""What ESCHER and the shortlist share in training: epochs of labelled targets, and F1."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from esc_cli.engine.batching import Floats
from esc_cli.engine.decision import Decider, best

from .bridge import networks
from .corpus import Corpus, Example, Label
from .recipe import Training
from .task import Item, Setup, Task


class LabelledTask(Task[Item]):
    def __init__(self, stage: Training, setup: Setup) -> None:
        super().__init__(stage, setup)
        self.teacher = setup.find(stage.teacher) if stage.teacher else None

    @abstractmethod
    def items(self, corpus: Corpus, examples: list[Example], rng: random.Random) -> list[Item]:
        """This epoch's model inputs."""

    def validate(self) -> dict[str, float]:
        """F1 on the ambiguous targets of each development corpus, by the production rule."""
        decider = networks.decider(self.checkpoint(), self.network.runner())
        return {corpus.name: f1(decider, corpus.labels()) for corpus in self.setup.dev}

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

    def teach(self, labels: Sequence[Label]) -> None:
        """Have the teacher, if there is one, label what it has not yet seen."""
        new = [label for label in labels if label.teacher is None] if self.teacher else []
        for label, chances in zip(new, ask(self.teacher, new), strict=True):
            label.teacher = chances
            label.gold = label.gold or (int(chances.argmax()),)

    def teacher_weight(self, corpus: Corpus) -> float:
        if self.teacher is None:
            return 0.0
        return 1.0 if corpus.spec.source == "unlabelled" else self.stage.teacher_weight

    def prior(self, corpus: Corpus, label: Label) -> Floats:
        """The weighted log prior, without this instance's own label, which would give it away."""
        counts = np.array([self.counts[sense.id] for sense in label.question.senses], np.float32)
        counts[label.gold[0]] -= bool(corpus.counts)
        prior: Floats = self.stage.prior * corpus.natural * np.log(counts + 0.5)
        return prior


def ask(decider: Decider | None, labels: Sequence[Label]) -> list[Floats]:
    """Each label's probabilities, a bounded number at a time."""
    questions = [label.question for label in labels]
    parts = (questions[start : start + 8192] for start in range(0, len(questions), 8192))
    return [np.array(chances) for part in parts if decider for chances in decider(part)]


def f1(decider: Decider, labels: Sequence[Label]) -> float:
    """With one answer for each target, F1 is the share of right ones."""
    pairs = zip(labels, ask(decider, labels), strict=True)
    return 100 * sum(best(chances.tolist()) in label.gold for label, chances in pairs) / len(labels)
