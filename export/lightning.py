"""The checkpoint that ESCHER's authors released, a PyTorch Lightning 0.9 file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import transformers

from esc_cli.engine.locating import first_line
from esc_cli.engine.settings import Card, EscherEncoding
from esc_cli.errors import ModelError

from .checkpoint import Checkpoint
from .networks import plain_config, pretrained_tokenizer

HYPERPARAMETERS_CLASS = "pytorch_lightning.utilities.parsing.AttributeDict"
LICENCE = "CC BY-NC-SA 4.0 (non-commercial use only)"

_VARIANTS = ("squad_head", "use_pmask", "use_special_tokens")


def from_lightning(saved: dict[str, Any], path: Path, base: str | None) -> Checkpoint:
    """The file holds weights alone; the configuration and tokenizer are those of `base`."""
    options = saved.get("hyper_parameters", {})
    for variant in _VARIANTS:
        if options.get(variant):
            raise ModelError(f"{path} was trained with {variant}, which esc cannot run")
    source = options.get("transformer_model") or "facebook/bart-large"
    if "bart" not in source.lower():
        raise ModelError(f"{path} has transformer_model {source}; only BART checkpoints are read")
    try:
        config = transformers.AutoConfig.from_pretrained(base or source)
    except (OSError, ValueError) as error:
        cure = "name a model or folder of the same shape with --base"
        raise ModelError(f"cannot load {base or source} ({first_line(error)}); {cure}") from None
    weights = {}
    for name, tensor in saved["state_dict"].items():
        for theirs, ours in (("qa_model.model.", "encoder."), ("qa_model.qa_outputs.", "head.")):
            if name.startswith(theirs):
                weights[ours + name.removeprefix(theirs)] = tensor
    return Checkpoint(
        card=Card(name=path.stem, licence=LICENCE, training_data=("SemCor",)),
        source=source,
        config=plain_config(config),
        tokenizer=pretrained_tokenizer(base or source).backend_tokenizer.to_str(),
        encoding=EscherEncoding(max_length=config.max_position_embeddings),
        weights=weights,
    )
