"""The sentence transformer of Mujko and Schlechtweg, trained on WiC, on WSD or on both."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from esc_cli import wic
from esc_cli.engine.batching import Tokens, pad
from esc_cli.engine.sense_space import unit
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder
from esc_cli.errors import EscError

from ..bridge import Network
from ..data.pairs import Ids, TextPair, batches_without_duplicates, merged, text_pairs
from ..data.spec import Count, Positive
from .base import Setup, Task, Training

_GROUP = 12
"""Texts of similar length that go through the encoder together, to save padding on a CPU."""


class ContrastiveStage(Training, kw_only=True, frozen=True, tag="contrastive"):
    encoding: ShortlistEncoding = ShortlistEncoding(markers=("<t>", "</t>"), gloss_tokens=128)
    margin: Positive = 0.5
    batch_pairs: Count = 24

    def problem(self) -> str | None:
        return "cannot have a `teacher`" if self.teacher else super().problem()


def _whole(text: Ids) -> Tokens:
    return Tokens(list(text), [(0, len(text))])


class _SentenceEncoder(nn.Module):
    """What sentence-transformers' losses call, on inputs in esc's own encoding."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: dict[str, Sequence[Ids]]) -> dict[str, Tensor]:
        texts, device = features["ids"], self.network.device
        order = torch.tensor([len(text) for text in texts]).argsort(stable=True)
        means = []
        for group in torch.split(order, _GROUP if device.type == "cpu" else len(texts)):
            means.append(self.network(pad([_whole(texts[index]) for index in group]))["means"])
        return {"sentence_embedding": torch.cat(means)[order.argsort()]}


class ContrastiveTask(Task[TextPair]):
    stage: ContrastiveStage

    def __init__(self, stage: ContrastiveStage, setup: Setup) -> None:
        super().__init__(stage, setup)
        encoding = setup.origin.encoding
        if not isinstance(encoding, ShortlistEncoding) or encoding.markers is None:
            raise EscError(
                "a contrastive stage needs `markers` in its encoding, and in its start's"
            )
        self.encoder = ShortlistEncoder(self.vocabulary, encoding)
        self.pairs = merged(text_pairs(corpus, self.encoder) for corpus in setup.corpora)
        self.dev = merged(text_pairs(corpus, self.encoder) for corpus in setup.dev)
        from sentence_transformers.sentence_transformer.losses import ContrastiveLoss

        sentences: Any = _SentenceEncoder(self.network)
        self._loss = ContrastiveLoss(sentences, margin=stage.margin)

    def epoch(self, number: int) -> list[list[TextPair]]:
        rng = random.Random(f"{self.stage.seed} {number}")
        return batches_without_duplicates(self.pairs, self.stage.batch_pairs, rng)

    def loss(self, items: Sequence[TextPair]) -> Tensor:
        firsts, seconds, same = zip(*items, strict=True)
        labels = torch.tensor(same, dtype=torch.float32, device=self.network.device)
        loss: Tensor = self._loss([{"ids": firsts}, {"ids": seconds}], labels)
        return loss

    def validate(self) -> dict[str, float]:
        """Accuracy on all development pairs together, at their best threshold."""
        if not self.dev:
            return {}
        texts = list(dict.fromkeys(text for pair in self.dev for text in (pair.first, pair.second)))
        means = self.network.runner()([_whole(text) for text in texts])["means"]
        vectors = dict(zip(texts, unit(means), strict=True))
        cosines = np.array([vectors[pair.first] @ vectors[pair.second] for pair in self.dev])
        same = [pair.same for pair in self.dev]
        return {
            "cosine accuracy": 100 * wic.accuracy(cosines, same, wic.best_threshold(cosines, same))
        }
