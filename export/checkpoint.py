"""A training checkpoint: one file of tensors and plain values, which names no class."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import torch

from esc_cli.engine.settings import Card, EscherEncoding, Settings, ShortlistEncoding
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing

FORMAT = 1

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
    """`encoder.*`, and for ESCHER `head.*`."""
    space: Tensors = field(default_factory=dict)
    """A shortlist's `SenseSpace`."""
    counts: dict[str, int] = field(default_factory=dict)
    tuning: Settings | None = None
    """The weights of the decision rule until an export is calibrated; its parts are unset."""
    training: dict[str, Any] = field(default_factory=dict)
    """What a run needs to go on. Export ignores it."""

    @property
    def kind(self) -> str:
        return "escher" if isinstance(self.encoding, EscherEncoding) else "shortlist"

    def save(self, path: Path) -> None:
        plain = {"card": msgspec.to_builtins(self.card), "kind": self.kind, "format": FORMAT}
        plain["encoding"] = msgspec.to_builtins(self.encoding)
        plain["tuning"] = msgspec.to_builtins(self.tuning)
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
        values["tuning"] = msgspec.convert(saved["tuning"], Settings | None)
        return cls(**values)
