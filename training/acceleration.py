"""The quickest arithmetic that a device has for training."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .bridge import Network, lora


def half_type(device: torch.device) -> torch.dtype | None:
    """bfloat16 where the hardware has it, else float16 on a GPU, and else nothing."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if _cpu_has("avx512_bf16") or _cpu_has("amx_tile") else None


def compile_layers(network: Network, ranges: dict[str, Tensor]) -> None:
    """Each layer by itself, so that one compilation serves all. Frozen weights become int8."""
    encoder: Any = network.encoder
    if network.device.type == "cpu":
        encoder.set_attn_implementation(
            "eager"
        )  # Its backward pass is twice the fused kernel's speed.
        for name, module in network.named_modules() if _cpu_has("vnni") else ():
            if isinstance(module, lora.FrozenLinear):
                module.quantise(ranges[name].numpy())
    torch.compiler.config.recompile_limit = 32  # Layers differ in adapters, gradients and padding.
    for layers in encoder.modules():
        for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
            layer.compile(dynamic=True)


def _cpu_has(feature: str) -> bool:
    return bool(getattr(torch.cpu, f"_is_{feature}_supported")())
