"""Heads that train along with an encoder, so that its states come to show what they need.

They are then dropped: a bundle fits the shipped heads to the exported encoder.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from esc_cli.engine import batching
from esc_cli.engine.heads import Heads
from esc_cli.engine.shortlist import ShortlistEncoder
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.finder import Finder
from esc_cli.text.spelling import as_read

from ..bridge import networks
from ..data.tagged_text import Tagged
from .batches import Batch, batch_of, initial_weights, loss_of

_RATE = 1.5e-3


class TaggedInput(NamedTuple):
    sentences: list[Tagged]
    spans: Sequence[batching.Span]
    """Each word's tokens."""


class JointHeads(nn.Module):
    def __init__(self, passages: list[list[Tagged]], encoder: ShortlistEncoder, width: int) -> None:
        super().__init__()
        self.finder = Finder(wordnet())
        self.inputs: dict[tuple[int, ...], TaggedInput] = {}
        """By their token ids. A passage that needs several windows is left out."""
        for passage in passages:
            words = [as_read(word) for one in passage for word in one.sentence.words]
            ids, starts = encoder.tokenised(words)
            first, *more = encoder.windows(ids, dict(enumerate(itertools.pairwise(starts))))
            if not more:
                self.inputs[tuple(first.tokens.ids)] = TaggedInput(passage, first.tokens.spans)
        early = ["early"] if encoder.encoding.exit_layer else []
        states = {name: torch.zeros(0, width) for name in ("means", *early)}
        sample = batch_of(passages[0], states, self.finder, random.Random(0))
        self.heads = nn.ModuleList(nn.ParameterDict(initial_weights(one)) for one in _each(sample))

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), _RATE, fused=True)

    def loss(
        self,
        rows: Sequence[TaggedInput | None],
        batch: batching.Batch,
        states: Tensor,
        early: Tensor | None,
        exit_weight: float,
    ) -> Tensor:
        """`rows` has an item for each input of the batch."""
        spans = [(row, *span) for row, one in enumerate(rows) if one for span in one.spans]
        total = states.new_zeros(())
        if not spans:
            return total
        words = batch._replace(spans=np.array(spans))
        means = {
            name: functional.layer_norm(networks.span_means(one, words), one.shape[-1:])
            for name, one in {"means": states, "early": early}.items()
            if one is not None
        }
        sentences = [sentence for one in rows if one for sentence in one.sentences]
        rng = random.Random(int(torch.randint(2**31, ())))
        whole = batch_of(sentences, means, self.finder, rng).to(states.device)
        for share, weights, one in zip((1, exit_weight), self.heads, _each(whole), strict=False):
            inputs = {name: values.float() for name, values in one.inputs.items()}
            total = total + share * loss_of(Heads(dict(weights.named_parameters())), one, inputs)
        return total


def _each(batch: Batch) -> list[Batch]:
    """For the whole encoder's heads, and for its exit's."""
    return [batch, batch.at_exit()] if "early" in batch.inputs else [batch]
