"""A model folder. Opening one runs no code from it."""

from __future__ import annotations

import functools
import gzip
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from safetensors.numpy import load

from esc_cli.engine.sense_space import Arrays
from esc_cli.engine.settings import FORMAT, Settings
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing

T = TypeVar("T")

SHIPPED = Path(__file__).parent.parent / "models" / "default"

SETTINGS = "esc.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.bin"
SENSES = "senses.safetensors"
COUNTS = "counts.json.gz"


def graph(kind: str, device: str) -> str:
    return f"{kind}.{device}.onnx"


FILES = (
    *(SETTINGS, TOKENIZER, WEIGHTS, SENSES, COUNTS),
    *(graph(kind, device) for kind in ("escher", "shortlist") for device in ("cpu", "cuda")),
)


class _Version(msgspec.Struct):
    format: int


class Model:
    """`name` is a folder or a Hugging Face id; without one, the shipped model."""

    def __init__(self, name: str | Path | None = None) -> None:
        self.folder = SHIPPED if name is None else _locate(str(name))
        if not (self.folder / SETTINGS).is_file():
            raise ModelError(f"{name} has no {SETTINGS}; `esc export` makes a model folder")
        version = self._read(SETTINGS, lambda data: msgspec.json.decode(data, type=_Version))
        if version.format > FORMAT:
            raise ModelError(f"{name} was written by a newer esc; upgrade esc to use it")
        self.settings = self._read(SETTINGS, lambda data: msgspec.json.decode(data, type=Settings))

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return self._read(TOKENIZER, lambda data: Vocabulary(data.decode()))

    def counts(self) -> dict[str, int]:
        """How often each sense was gold in training."""
        return self._read(
            COUNTS, lambda data: msgspec.json.decode(gzip.decompress(data), type=dict[str, int])
        )

    def sense_arrays(self) -> Arrays:
        return self._read(SENSES, load) if (self.folder / SENSES).exists() else {}

    def store(self, **changes: object) -> None:
        """Change settings of the folder itself."""
        self.settings = msgspec.structs.replace(self.settings, **changes)
        write_settings(self.settings, self.folder)

    def signature(self) -> str:
        """Changes whenever the model does."""
        digest = hashlib.sha256()
        for path in filter(Path.exists, (self.folder / name for name in FILES)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _read(self, name: str, parse: Callable[[bytes], T]) -> T:
        try:
            return parse((self.folder / name).read_bytes())
        except Exception as error:  # tokenizers and safetensors raise nothing narrower.
            problem = getattr(error, "strerror", None) or error
            raise ModelError(f"{self.folder / name}: {problem}") from None


def write_settings(settings: Settings, folder: Path) -> None:
    with replacing(folder / SETTINGS) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")


def _locate(name: str) -> Path:
    if Path(name).exists():
        return Path(name)
    # A mistyped path under a folder that exists is not sent to the hub.
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) or Path(name).parent.exists():
        raise ModelError(f"{name}: no such model folder")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=list(FILES)))
    except Exception as error:  # The hub's errors derive from whichever HTTP library it uses.
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name} is no folder, and Hugging Face did not give it: {reason}"
        ) from None
