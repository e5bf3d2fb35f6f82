"""Frozen linear layers with low-rank adapters (LoRA, Hu et al. 2022), multiplied in int8."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .quantise import rows_to_int8, smoothing
from .store import Array


class FrozenLinear(nn.Linear):
    """A linear layer that never changes. Only its adapter, if it has one, is trained and stored."""

    integers: Tensor
    scale: Tensor
    smooth: Tensor

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight, self.bias = linear.requires_grad_(False).weight, linear.bias
        self.rank, self.quantised = rank, False
        if rank:
            self.down = nn.Parameter(torch.randn(rank, self.in_features) / self.in_features**0.5)
            self.up = nn.Parameter(torch.zeros(self.out_features, rank))

    def quantise(self, inputs: Array) -> None:
        """Multiply in int8 from now on. `inputs` is the size of each input channel."""
        weight = self.weight.detach().numpy()
        factor = smoothing(weight, inputs)
        arrays = (*rows_to_int8(weight / factor), factor)
        for name, array in zip(("integers", "scale", "smooth"), arrays, strict=True):
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        self.quantised = True

    def forward(self, inputs: Tensor) -> Tensor:
        if self.quantised:
            rows = (inputs * self.smooth).flatten(0, -2)
            product = _Int8Product.apply(rows, self.integers, self.scale)  # type: ignore[no-untyped-call]
            outputs: Tensor = (product + self.bias).unflatten(0, inputs.shape[:-1])
        else:
            outputs = super().forward(inputs)
        if self.rank:
            outputs = outputs + functional.linear(functional.linear(inputs, self.down), self.up)
        return outputs


class _Int8Product(torch.autograd.Function):
    """The weights need no gradient, so the backward pass is one more int8 product."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, integers: Tensor, scale: Tensor) -> Tensor:
        ctx.save_for_backward(integers, scale)
        return _product(rows, integers.T) * scale

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        integers, scale = ctx.saved_tensors
        return _product(gradients[0] * scale, integers), None, None


def _product(rows: Tensor, integers: Tensor) -> Tensor:
    """Each row is rounded by its own scale."""
    step = rows.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
    return torch._int_mm((rows / step).round().to(torch.int8), integers) * step
