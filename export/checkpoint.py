"""A training checkpoint: one file of tensors and plain values, which names no class."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import torch

from esc_cli.engine import migration
from esc_cli.engine.settings import FORMAT, Base, Card, EscherEncoding, Settings, ShortlistEncoding
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing

Tensors = dict[str, torch.Tensor]


@dataclass
class Checkpoint:
    """One trained network, with all that is needed to rebuild and export it."""

    card: Card
    source: str
    config: dict[str, Any]
    tokenizer: str
    encoding: EscherEncoding | ShortlistEncoding
    weights: Tensors
    """`encoder.*`, and for ESCHER `head.*`. With a `base`, only what that lacks."""
    base: Base | None = None
    ranges: Tensors = field(default_factory=dict)
    """With a `base`: how large each linear layer's inputs are, which int8 needs to know."""
    space: Tensors = field(default_factory=dict)
    """A shortlist's `SenseSpace`."""
    counts: dict[str, int] = field(default_factory=dict)
    tuning: Settings | None = None
    """The weights of the decision rule until an export is calibrated; its networks are unset."""
    training: dict[str, Any] = field(default_factory=dict)
    """What a run needs to go on. Export ignores it."""

    @property
    def kind(self) -> str:
        return self.encoding.kind

    def save(self, path: Path) -> None:
        plain = {"card": msgspec.to_builtins(self.card), "kind": self.kind, "format": FORMAT}
        plain |= {
            key: msgspec.to_builtins(vars(self)[key]) for key in ("encoding", "tuning", "base")
        }
        with replacing(path) as draft, draft.open("wb") as file:
            torch.save(vars(self) | plain, file)

    @classmethod
    def from_saved(cls, saved: dict[str, Any], path: Path) -> Checkpoint:
        if saved["format"] > FORMAT:
            raise ModelError(f"{path} was written by a newer esc; upgrade esc to read it")
        encoding = EscherEncoding if saved["kind"] == "escher" else ShortlistEncoding
        values = {key: value for key, value in saved.items() if key not in ("format", "kind")}
        values["card"] = msgspec.convert(saved["card"], Card)
        values["encoding"] = msgspec.convert(saved["encoding"], encoding)
        values["base"] = msgspec.convert(saved.get("base"), Base | None)
        tuning = saved["tuning"] and migration.settings(saved["tuning"])
        values["tuning"] = msgspec.convert(tuning, Settings | None)
        return cls(**values)
