"""A student's space: its teachers' side by side, reduced to the axes that decide the most."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.inventory.base import Sense

_HIDDEN = 384
_RIDGE = 0.01


class StudentSpace(nn.Module):
    """`taught` has the teachers' vector for each of `senses`."""

    taught: Tensor
    axes: Tensor

    def __init__(
        self,
        senses: Sequence[Sense],
        taught: Tensor,
        size: int,
        width: int,
        encoding: ShortlistEncoding,
    ) -> None:
        super().__init__()
        size, read = min(size, taught.shape[1]), width * (2 if encoding.glosses == "headed" else 1)
        self.rows = {sense.fingerprint: row for row, sense in enumerate(senses)}
        self.register_buffer("taught", taught, persistent=False)
        self.register_buffer("axes", torch.zeros(size, taught.shape[1]))
        self.senses = nn.Linear(taught.shape[1], size, bias=False)
        shapes = {"target": (width, size), "gloss": (read, size)}
        shapes |= {"gloss_in": (read, _HIDDEN), "gloss_out": (_HIDDEN, size)}
        shapes |= {"exit": (width, size)} if encoding.exit_layer else {}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        nn.init.normal_(self.layers["gloss_in"].get_parameter("weight"), std=0.3)
        for weight in self.layers["gloss_out"].parameters():
            nn.init.zeros_(weight)

    @torch.no_grad()
    def choose_axes(self, targets: Tensor) -> None:
        """The directions in which both the teachers' targets and their senses vary the most."""
        targets = targets.to(self.taught)
        moments = sum(one.T @ one / len(one) for one in (targets, self.taught))
        self.axes.copy_(torch.linalg.eigh(moments).eigenvectors.T.flip(0)[: len(self.axes)])
        self.senses.weight.copy_(self.axes)

    @torch.no_grad()
    def fit(self, layer: str, inputs: Tensor, taught: Tensor) -> None:
        """Ridge regression, to vectors of length 10 so that an update is small beside them."""
        inputs, wanted = inputs.to(self.axes).double(), 10 * self.projected(taught).double()
        centred = inputs - inputs.mean(0)
        moments = centred.T @ centred
        moments += _RIDGE * moments.diagonal().mean() * torch.eye(len(moments)).to(moments)
        weight = torch.linalg.solve(moments, centred.T @ wanted).T
        bias = wanted.mean(0) - weight @ inputs.mean(0)
        self.layers[layer].load_state_dict({"weight": weight, "bias": bias})

    def projected(self, taught: Any) -> Tensor:
        vectors = taught if isinstance(taught, Tensor) else torch.from_numpy(np.stack(taught))
        return _unit(vectors.to(self.axes) @ self.axes.T)

    def targets(self, layer: str, means: Tensor) -> Tensor:
        return _unit(self.layers[layer](means))

    def glosses(self, means: Tensor) -> Tensor:
        layers, means = self.layers, _unit(means)
        return _unit(layers["gloss"](means) + layers["gloss_out"](layers["gloss_in"](means).relu()))

    def candidates(self, words: Sequence[Sequence[Sense]]) -> tuple[Tensor, Tensor]:
        """The distinct senses' vectors, and for each word a padded row of indices into them."""
        most = max(map(len, words))
        grid = [[self.rows[one.fingerprint] for one in senses] for senses in words]
        padded = torch.tensor([rows + rows[:1] * (most - len(rows)) for rows in grid])
        rows, columns = torch.unique(padded.to(self.axes.device), return_inverse=True)
        return _unit(self.senses(self.taught[rows])), columns

    @torch.no_grad()
    def arrays(self) -> dict[str, Tensor]:
        """Those of a `SenseSpace`."""
        fingerprints, order = torch.tensor(list(self.rows)).sort()
        vectors = _unit(self.senses(self.taught)).half().cpu()[order]
        layers = {name: value.cpu() for name, value in self.layers.state_dict().items()}
        return layers | {"fingerprints": fingerprints, "vectors": vectors}


def _unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors.float(), dim=1)
