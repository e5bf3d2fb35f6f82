"""Learning how high a sense must score to fit a target, by withholding the right one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.labels import Label
from .loss import MASKED

_HIDDEN = 96


class Bar(nn.Module):
    """The network of `SenseSpace.bars`. It changes nothing that it reads."""

    def __init__(self, size: int) -> None:
        super().__init__()
        shapes = {"bar_in": (size, _HIDDEN), "bar_out": (_HIDDEN, 1)}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        nn.init.normal_(self.layers["bar_in"].get_parameter("weight"), std=0.5)
        self.weights = nn.Parameter(torch.tensor([0.6, -0.4]))
        """Of the best logit and of the log of the number of candidates."""

    def loss(self, targets: Tensor, logits: Tensor, labels: Sequence[Label]) -> Tensor:
        """Each word without its right senses, against without a wrong one.

        A teacher's label is its own best candidate, and so says nothing here.
        """
        own, gold = np.zeros((2, *logits.shape), bool)
        for row, label in enumerate(labels):
            own[row, : len(label.question.senses)] = label.given
            gold[row, list(label.gold)] = True
        wrong, every = (torch.from_numpy(one).to(logits.device) for one in (own & ~gold, own))
        left_out = (torch.rand_like(logits) * wrong).argmax(1, keepdim=True)
        hidden = self.layers["bar_in"](targets.detach()).relu()
        bars, total = self.layers["bar_out"](hidden)[:, 0].float(), logits.new_zeros(())
        for sign, kept in ((1, every.scatter(1, left_out, False)), (-1, wrong)):
            best = logits.detach().masked_fill(~kept, MASKED).amax(1)
            odds = self.weights[0] * best + self.weights[1] * kept.sum(1).clamp(min=1).log() - bars
            total = total - functional.logsigmoid(sign * odds[wrong.any(1)]).sum()
        return total
