"""What the training loop needs from a kind of model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from esc_cli.engine.decision import Decider
from esc_cli.engine.settings import Calibration, Settings, Weights
from esc_cli.engine.vocabulary import Vocabulary

from .bridge import Checkpoint, Network
from .corpus import Corpus
from .recipe import Training


class Sized(Protocol):
    @property
    def length(self) -> int: ...


Item = TypeVar("Item", bound=Sized)


@dataclass
class Setup:
    """What a stage starts with."""

    network: Network
    origin: Checkpoint
    """The card, tokenizer and encoding, and all else that an earlier stage left."""
    corpora: list[Corpus]
    dev: list[Corpus]
    find: Callable[[str], Decider]
    """Opens another stage or model by name."""


class Task(ABC, Generic[Item]):
    """Turns examples into batches, and batches into a loss."""

    def __init__(self, stage: Training, setup: Setup) -> None:
        self.stage, self.setup, self.network = stage, setup, setup.network
        self.vocabulary = Vocabulary(setup.origin.tokenizer)
        self.model = nn.ModuleDict({"network": setup.network})
        self.counts: Counter[str] = sum((corpus.counts for corpus in setup.corpora), Counter())

    @abstractmethod
    def epoch(self, number: int) -> list[list[Item]]:
        """The batches of an epoch, which depend on the seed and its number alone."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Scores in percent, whose mean selects the model."""

    @abstractmethod
    def loss(self, items: Sequence[Item]) -> Tensor: ...

    def begin(self) -> None:
        """Prepare what a resumed run finds in its checkpoint."""

    def optimizers(self) -> list[torch.optim.Optimizer]:
        stage = self.stage
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        rate, decay = stage.learning_rate, stage.weight_decay
        if stage.optimizer == "radam":
            return [
                torch.optim.RAdam(weights, rate, weight_decay=decay, decoupled_weight_decay=True)
            ]
        return [torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)]

    def checkpoint(self) -> Checkpoint:
        weights = {name: value.cpu() for name, value in self.network.state_dict().items()}
        counts = Counter(self.setup.origin.counts) | self.counts
        prior = self.stage.prior
        as_trained = Calibration(
            shortlist=Weights(shortlist=1, prior=prior),
            escher=Weights(escher=1, prior=prior),
            both=Weights(shortlist=0.6, escher=0.6, prior=prior),
        )
        origin = self.setup.origin
        tuning = origin.tuning or Settings(known=as_trained, unknown=as_trained)
        return replace(origin, weights=weights, counts=dict(counts), tuning=tuning, training={})
