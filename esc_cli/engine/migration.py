"""Format 1 of model folders, brought to today's in memory. The user's files stay as they are."""

from __future__ import annotations

from typing import Any

from esc_cli.engine.settings import FORMAT, Encoding

_POOLED = b"firsts"
"""An input that no graph of format 1 has."""


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had a key for each kind of network."""
    if stored["format"] == FORMAT:
        return stored
    stored = dict(stored)
    networks = {
        kind: part | {"encoding": part["encoding"] | {"kind": kind}}
        for kind in ("shortlist", "escher")
        if (part := stored.pop(kind, None))
    }
    return stored | {"format": FORMAT, "networks": networks}


def graph(model: bytes, encoding: Encoding) -> bytes:
    """Format 1 gave every token's state, after ESCHER's two logits, in one output."""
    if _POOLED in model:
        return model
    from esc_cli.engine.building import outputs

    return outputs.pooled_from_tokens(model, encoding)
