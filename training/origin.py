"""The network that a stage starts from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import torch
from torch import Tensor

from esc_cli.engine.building import describe
from esc_cli.engine.settings import Card
from esc_cli.errors import ModelError

from .bridge import Checkpoint, Network, families, networks, ranges, reading, restore
from .tasks.base import Training
from .tasks.escher import EscherStage
from .teachers import Library

_RANGING_QUESTIONS = 40


def stored(name: str, kind: str, library: Library) -> Checkpoint:
    """`name` is a stage of this run, a checkpoint, a model folder, `shipped` or `large`."""
    path = library.checkpoint_path(name)
    checkpoint = (
        reading.read_checkpoint(path) if path else restore.restore(library.model(name), kind)
    )
    if checkpoint.kind != kind:
        raise ModelError(f"{name} is of the kind {checkpoint.kind}, not {kind}")
    return checkpoint


def averaged(names: str | Sequence[str], kind: str, library: Library) -> Checkpoint:
    """The last of these models, with the mean of the weights of all."""
    parts = [stored(name, kind, library) for name in ([names] if isinstance(names, str) else names)]
    last, none = parts[-1], torch.empty(0)
    senses = last.space.get("fingerprints", none)
    for part in parts:
        if part.config != last.config or not part.space.get("fingerprints", none).equal(senses):
            raise ModelError(f"{' and '.join(names)} differ in their encoders or their senses")

    def mean(tables: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        return {
            key: torch.stack([one[key] for one in tables]).mean(0)
            if value.is_floating_point()
            else value
            for key, value in tables[-1].items()
        }

    weights, space = mean([one.weights for one in parts]), mean([one.space for one in parts])
    return replace(last, weights=weights, space=space)


def starting_point(
    stage: Training, card: Card, library: Library, measured: dict[str, Tensor] | None = None
) -> tuple[Network, Checkpoint]:
    """`measured` are the ranges of a stock encoder, if a run that is resumed has them."""
    if stage.start:
        origin = stored(stage.start, stage.network, library)
        data = tuple(dict.fromkeys(origin.card.training_data + card.training_data))
        origin = replace(
            origin, card=Card(name=card.name, licence=card.licence, training_data=data)
        )
        if not stage.keeps_encoding:
            origin = replace(origin, encoding=stage.encoding, tuning=None, counts={})
        network = networks.rebuild(origin)
    else:
        assert stage.encoder
        network, tokenizer = networks.pretrained(stage.encoder, stage.encoding)
        if isinstance(stage, EscherStage) and stage.embeddings_from:
            _take_embeddings(network, stage.embeddings_from)
        source = Path(stage.encoder).name if Path(stage.encoder).exists() else stage.encoder
        origin = Checkpoint(card, source, network.config, tokenizer, network.encoding, {})
        if stage.stock:
            origin = _on_stock_encoder(network, origin, stage, measured)
    _freeze(network, stage)
    return network, origin


def _on_stock_encoder(
    network: Network, origin: Checkpoint, stage: Training, measured: dict[str, Tensor] | None
) -> Checkpoint:
    assert stage.encoder
    layout = families.stacks(origin.config) or []
    if len(layout) != 1 or (getattr(stage.encoding, "markers", None) and stage.network != "escher"):
        raise ModelError(
            "only an encoder of the BERT or RoBERTa family, unchanged, can stay frozen"
        )
    adapted = [
        name
        for layer in layout[0].layers[stage.frozen_layers :]
        for name in (*astuple(layer.attention)[:4], layer.up)
    ]
    base = describe(stage.encoder)
    measured = measured or ranges.measured_ranges(network.eval(), origin, _RANGING_QUESTIONS)[0]
    network.adapt(dict.fromkeys(adapted, stage.adapters or 0))
    return replace(origin, base=base, ranges=measured, weights=network.own_weights())


def _take_embeddings(network: Network, donor: str) -> None:
    ours = network.encoder.get_input_embeddings().weight
    theirs = networks.pretrained(donor, network.encoding)[0].encoder.get_input_embeddings().weight
    if ours.shape != theirs.shape:
        raise ModelError(f"the embeddings of {donor} have another shape than the encoder's")
    ours.data.copy_(theirs.data)


def _freeze(network: Network, stage: Training) -> None:
    if stage.frozen_embeddings:
        network.encoder.get_input_embeddings().requires_grad_(False)
    for name, weight in network.encoder.named_parameters() if stage.frozen_layers else ():
        layer = re.search(r"\blayers?\.(\d+)\.", name)
        below = int(layer[1]) < stage.frozen_layers if layer else "embed" in name
        if below and not name.startswith("decoder"):
            weight.requires_grad_(False)
