"""The folder that `-m` names."""

from __future__ import annotations

import re
from pathlib import Path

from esc_cli.engine import files
from esc_cli.errors import ModelError

_HUB = "hf://"


def locate(name: str) -> Path:
    """A folder of the user's wins over a packaged model, and both over Hugging Face."""
    if Path(name).is_dir():
        return Path(name)
    if name == "large":
        return files.PACKAGED / name
    repository = name.removeprefix(_HUB)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository):
        raise ModelError(f"{name}: no such model folder")
    # What looks like a mistyped path, such as the RUN/model of `esc train`, stays on this machine.
    if name == repository and (Path(name).parent.exists() or Path(name).name == "model"):
        raise ModelError(f"{name}: no such model folder; for a Hugging Face id, write {_HUB}{name}")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=list(files.ALL)))
    except Exception as error:  # The hub's errors derive from whichever HTTP library it uses.
        raise ModelError(
            f"{name} is no folder, and Hugging Face did not give it: {first_line(error)}"
        ) from None


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
