"""BART, whose decoder reads the input again."""

from __future__ import annotations

from typing import Any

from ..layout import Attention, Layer, Stack


def stacks(config: dict[str, Any]) -> list[Stack] | None:
    if config["activation_function"] != "gelu":
        return None
    return [_side(config, "encoder"), _side(config, "decoder")]


def _side(config: dict[str, Any], side: str) -> Stack:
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
