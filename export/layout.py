"""Where the BERT, RoBERTa and BART families keep their weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Attention:
    query: str
    key: str
    value: str
    output: str
    norm: str


@dataclass(frozen=True)
class Layer:
    attention: Attention
    cross: Attention | None
    up: str
    down: str
    norm: str


@dataclass(frozen=True)
class Stack:
    """An encoder or a decoder. Each string is the name of a torch module."""

    words: str
    positions: str
    segments: str | None
    norm: str
    layers: list[Layer]
    heads: int
    first_position: int
    epsilon: float
    word_scale: float = 1.0
    start_token: int | None = None
    """A decoder reads the input shifted right, after this token."""


def stacks(config: dict[str, Any]) -> list[Stack] | None:
    """The stacks of a `Network`, or None if its architecture has no direct export."""
    family = config["model_type"]
    if family == "bart" and config["activation_function"] == "gelu":
        return [_bart(config, "encoder"), _bart(config, "decoder")]
    plain = config.get("position_embedding_type", "absolute") == "absolute"
    if family in ("bert", "roberta", "xlm-roberta") and plain and config["hidden_act"] == "gelu":
        return [_bert(config)]
    return None


def _bert(config: dict[str, Any]) -> Stack:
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


def _bart(config: dict[str, Any], side: str) -> Stack:
    def attention(at: str) -> Attention:
        parts = (".q_proj", ".k_proj", ".v_proj", ".out_proj", "_layer_norm")
        return Attention(*(at + part for part in parts))

    layers = []
    for number in range(config[f"{side}_layers"]):
        at = f"encoder.{side}.layers.{number}"
        cross = attention(f"{at}.encoder_attn") if side == "decoder" else None
        rest = (f"{at}.{part}" for part in ("fc1", "fc2", "final_layer_norm"))
        layers.append(Layer(attention(f"{at}.self_attn"), cross, *rest))
    return Stack(
        words=f"encoder.{side}.embed_tokens",
        positions=f"encoder.{side}.embed_positions",
        segments=None,
        norm=f"encoder.{side}.layernorm_embedding",
        layers=layers,
        heads=config[f"{side}_attention_heads"],
        first_position=2,
        epsilon=1e-5,
        word_scale=config["d_model"] ** 0.5 if config["scale_embedding"] else 1.0,
        start_token=config["decoder_start_token_id"] if side == "decoder" else None,
    )
