"""How large a network's activations are, which its int8 graph needs to know."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor, nn

from . import networks
from .check import RANGING, ranging_questions
from .checkpoint import Checkpoint, Tensors
from .quantise import Extent, Extents


def measured_ranges(
    network: networks.Network, checkpoint: Checkpoint, count: int = RANGING
) -> tuple[Tensors, Extents]:
    """The size and the extent of each input channel of each linear layer, on `count` questions."""
    sums: Tensors = {}
    batches: dict[str, list[Tensor]] = {}

    def watch(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2).float()
        # The fourth moment weighs rare large values without resting on a single one.
        sums[name] = sums.get(name, 0) + rows.pow(4).mean(0)
        extent = torch.stack([rows.amin(0), rows.amax(0), rows.abs().median(0).values])
        batches.setdefault(name, []).append(extent.detach().cpu())

    linear = [(name, one) for name, one in network.named_modules() if isinstance(one, nn.Linear)]
    hooks = [one.register_forward_pre_hook(partial(watch, name)) for name, one in linear]
    try:
        decider, questions = (
            networks.decider(checkpoint, network.runner()),
            ranging_questions(count),
        )
        if decider.shortlist:
            decider.shortlist.target_vectors(questions)
            decider.shortlist.read([question.senses[0] for question in questions[::3]])
        else:
            decider(questions)
    finally:
        for hook in hooks:
            hook.remove()
    # Rounded as a folder stores them, so that graphs built from either are the same.
    ranges = {name: total.pow(0.25).to(torch.float16).float().cpu() for name, total in sums.items()}
    return ranges, {name: _joined(extents) for name, extents in batches.items()}


def _joined(extents: list[Tensor]) -> Extent:
    lowest, highest, usual = torch.stack(extents, 1).numpy()
    return Extent(lowest.min(0), highest.max(0), usual.mean(0))
