"""What all kinds of training stage share: their settings, and what the loop needs of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Generic, Literal, Protocol, TypeVar

import torch
from msgspec import Meta
from torch import Tensor, nn

from esc_cli.engine.settings import (
    Calibration,
    EscherEncoding,
    Precision,
    Settings,
    ShortlistEncoding,
    Strict,
    Weights,
)
from esc_cli.engine.vocabulary import Vocabulary

from ..bridge import Checkpoint, Network
from ..data.corpus import Corpus
from ..data.spec import CorpusSpec, Count, Positive, Share
from ..teachers import Library


class Training(Strict, kw_only=True, frozen=True, tag_field="kind"):
    """What all kinds of training stage share."""

    encoder: str | None = None
    start: str | None = None
    """Instead of `encoder`: an earlier stage, a checkpoint, a model folder or `shipped`."""
    encoding: EscherEncoding | ShortlistEncoding = ShortlistEncoding()
    corpora: tuple[CorpusSpec, ...] = ()
    dev: tuple[CorpusSpec, ...] = ()
    score_own: bool = False
    """Without `dev`, score it on some of its own training labels."""
    alternate: bool = False
    teacher: str | dict[str, Positive] | None = None
    """A stage or model; or several, each with the power to which its probabilities are raised."""
    teacher_weight: Share = 0.7
    seed: int = 1
    epochs: Positive = 1.0
    max_updates: Count | None = None
    max_minutes: Positive | None = None
    """The schedule is squeezed into this time if it would take longer."""
    batch_tokens: Count = 720
    accumulate: Count = 1
    optimizer: Literal["adamw", "radam"] = "adamw"
    learning_rate: Positive = 1.3e-4
    final_rate: Share = 0.0
    """The rate falls linearly to this share of itself; 1 keeps it constant."""
    warm_up: Annotated[float, Meta(ge=0)] = 40
    """In updates or, if under 1, as a share of the run."""
    weight_decay: float = 0.01
    clip: Positive = 1.0
    dropout: bool = False
    frozen_embeddings: bool = True
    frozen_layers: int = 0
    adapters: Count | None = None
    """Keep the `encoder` as it is, and train adapters of this rank above the frozen layers."""
    half_precision: bool = True
    """On a GPU, and on a CPU that has bfloat16."""
    compile: bool = False
    """With `torch.compile`, which takes minutes and a C++ compiler."""
    prior: float = 0.0
    """Weight of the frequency prior in the training logits."""
    validate_every: Count | None = None
    """In updates. If unset: at the end or, with `patience`, after each epoch."""
    patience: Count | None = None
    """Stop after this many validations without a better F1, and keep the best weights."""
    save_seconds: float = 240.0
    export: bool = True
    """Later stages need only the checkpoint."""
    precision: Precision = "auto"
    """Of the exported CPU graph."""
    checks: Count = 200
    """Targets on which the export is compared with torch."""

    @property
    def network(self) -> str:
        """The kind of network that it trains."""
        return "shortlist"

    @property
    def stock(self) -> bool:
        """Whether a pretrained `encoder` stays as it is, and so out of checkpoints and folders."""
        return bool(self.adapters)

    @property
    def keeps_encoding(self) -> bool:
        """Whether the encoding of its `start` holds, and not its own."""
        return True

    def sources(self) -> list[str]:
        """The stages and models that it depends on."""
        return [*filter(None, [self.start]), *self.teachers()]

    def teachers(self) -> dict[str, float]:
        return {self.teacher: 1.0} if isinstance(self.teacher, str) else self.teacher or {}

    def problem(self) -> str | None:
        """What makes these settings impossible."""
        if (self.encoder is None) == (self.start is None):
            return "needs either `encoder` or `start`"
        if self.adapters and self.start:
            return "can add `adapters` only to an `encoder`"
        if not self.corpora:
            return "has no corpora; name one with --corpus"
        if (
            any(one.source == "unlabelled" or one.find_targets for one in self.corpora)
            and not self.teacher
        ):
            return "has an unlabelled corpus, and so needs a `teacher`"
        return None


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
    library: Library
    """Opens other stages and models by name."""
    data: Path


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
        if not weights:
            return []
        rate, decay = stage.learning_rate, stage.weight_decay
        if stage.optimizer == "radam":
            return [
                torch.optim.RAdam(weights, rate, weight_decay=decay, decoupled_weight_decay=True)
            ]
        return [torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)]

    def checkpoint(self) -> Checkpoint:
        weights = self.network.own_weights()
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
