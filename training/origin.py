"""The network that a stage starts from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from esc_cli.engine.model import Model
from esc_cli.engine.settings import Card
from esc_cli.errors import ModelError

from .bridge import Checkpoint, Network, networks, reading, restore
from .recipe import EscherStage, Training, TrainingStage


def stored(name: str, kind: str, output: Path) -> Checkpoint:
    """`name` is a stage of this run, a checkpoint, a model folder, or `shipped`."""
    for path in (output / name / reading.CHECKPOINT, Path(name, reading.CHECKPOINT), Path(name)):
        if path.is_file():
            checkpoint = reading.read_checkpoint(path)
            if checkpoint.kind != kind:
                raise ModelError(f"{name} is of the kind {checkpoint.kind}, not {kind}")
            return checkpoint
    return restore.restore(Model(None if name == "shipped" else name), kind)


def averaged(names: str | Sequence[str], kind: str, output: Path) -> Checkpoint:
    """The last of these models, with the mean of the weights of all."""
    parts = [stored(name, kind, output) for name in ([names] if isinstance(names, str) else names)]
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


def starting_point(stage: TrainingStage, card: Card, output: Path) -> tuple[Network, Checkpoint]:
    """A stage that starts from another model keeps that model's encoding."""
    if stage.start:
        origin = stored(
            stage.start, "escher" if isinstance(stage, EscherStage) else "shortlist", output
        )
        data = tuple(dict.fromkeys(origin.card.training_data + card.training_data))
        origin = replace(
            origin, card=Card(name=card.name, licence=card.licence, training_data=data)
        )
        network = networks.rebuild(origin)
    else:
        assert stage.encoder
        network, tokenizer = networks.pretrained(stage.encoder, stage.encoding)
        if isinstance(stage, EscherStage) and stage.embeddings_from:
            _take_embeddings(network, stage.embeddings_from)
        source = Path(stage.encoder).name if Path(stage.encoder).exists() else stage.encoder
        origin = Checkpoint(card, source, network.config, tokenizer, network.encoding, {})
    _freeze(network, stage)
    return network, origin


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
