"""Opening checkpoint files without running anything in them."""

from __future__ import annotations

import pickle
import re
import zipfile
from pathlib import Path

import torch

from esc_cli.errors import ModelError

from .checkpoint import Checkpoint
from .lightning import HYPERPARAMETERS_CLASS, from_lightning

CHECKPOINT = "checkpoint.pt"


def read_checkpoint(path: Path, base: str | None = None) -> Checkpoint:
    """Read one of esc's checkpoints, a training stage's folder, or the authors' Lightning file."""
    path = path / CHECKPOINT if path.is_dir() else path
    if not path.is_file():
        raise ModelError(f"{path}: no such checkpoint")
    try:
        with torch.serialization.safe_globals([(dict, HYPERPARAMETERS_CLASS)]):
            saved = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except (
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        ValueError,
        OSError,
    ) as error:
        if named := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise ModelError(
                f"{path} holds a pickled {named[1]}, which esc will not load"
            ) from None
        raise ModelError(f"{path} is not a checkpoint, or is cut short") from None
    if isinstance(saved, dict) and "state_dict" in saved:
        return from_lightning(saved, path, base)
    if isinstance(saved, dict) and {"format", "kind"} <= saved.keys():
        return Checkpoint.from_saved(saved, path)
    raise ModelError(f"{path} is neither esc's checkpoint nor one of ESCHER's authors")
