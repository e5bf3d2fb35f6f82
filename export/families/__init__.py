"""The encoders whose graphs esc writes itself. A family is one file, and a line of this table."""

from __future__ import annotations

from typing import Any

from ..layout import Stack
from . import bart, bert

_FAMILIES = {
    "bart": bart.stacks,
    "bert": bert.stacks,
    "roberta": bert.stacks,
    "xlm-roberta": bert.stacks,
}


def stacks(config: dict[str, Any]) -> list[Stack] | None:
    """Where a `Network` keeps its weights, or None if its architecture has no direct export."""
    family = _FAMILIES.get(config["model_type"])
    return family(config) if family else None
