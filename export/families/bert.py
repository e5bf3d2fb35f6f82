"""BERT, RoBERTa and XLM-R."""

from __future__ import annotations

from typing import Any

from ..layout import Attention, Layer, Stack


def stacks(config: dict[str, Any]) -> list[Stack] | None:
    plain = config.get("position_embedding_type", "absolute") == "absolute"
    return [_encoder(config)] if plain and config["hidden_act"] == "gelu" else None


def _encoder(config: dict[str, Any]) -> Stack:
    layers = []
    for number in range(config["num_hidden_layers"]):
        at = f"encoder.encoder.layer.{number}"
        parts = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
        attention = Attention(*(f"{at}.attention.{part}" for part in parts))
        parts3 = ("intermediate.dense", "output.dense", "output.LayerNorm")
        layers.append(Layer(attention, None, *(f"{at}.{part}" for part in parts3)))
    return Stack(
        words="encoder.embeddings.word_embeddings",
        positions="encoder.embeddings.position_embeddings",
        segments="encoder.embeddings.token_type_embeddings",
        norm="encoder.embeddings.LayerNorm",
        layers=layers,
        heads=config["num_attention_heads"],
        first_position=0 if config["model_type"] == "bert" else config["pad_token_id"] + 1,
        epsilon=config["layer_norm_eps"],
    )
