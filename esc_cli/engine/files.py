"""The files of a model folder, and their checksums."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from esc_cli.errors import ModelError

Bytes = NDArray[np.uint8]

PACKAGED = Path(__file__).parent.parent / "models"
SHIPPED = PACKAGED / "default"

SETTINGS = "esc.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.bin"
SENSES = "senses.safetensors"
FINDER = "finder.safetensors"
COUNTS = "counts.json.gz"
CHECKSUMS = "checksums.json"
"""Of graphs built on first use, which have no `esc.json` beside them."""


def graph(name: str, device: str) -> str:
    return f"{name}.{device}.onnx"


def adapters(kind: str) -> str:
    return f"{kind}.safetensors"


def tokenizer(kind: str) -> str:
    """Of a second network, if it has another vocabulary than the first."""
    return f"{kind}.{TOKENIZER}"


ALL = (
    *(SETTINGS, TOKENIZER, WEIGHTS, SENSES, FINDER, COUNTS),
    *(graph(name, on) for name in ("escher", "shortlist", "exit") for on in ("cpu", "cuda")),
    *(name(kind) for name in (adapters, tokenizer) for kind in ("escher", "shortlist")),
)


class Graph(NamedTuple):
    """An ONNX model, and the content of the file of weights that it points into."""

    path: Path
    model: bytes
    weights: Bytes


def mapped(path: Path) -> Bytes:
    try:
        return np.memmap(path, np.uint8, "r")
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def checksum(data: Bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data.data)


def checksums_of(folder: Path) -> dict[str, str]:
    paths = (path for path in sorted(folder.iterdir()) if path.name != SETTINGS)
    return {path.name: checksum(mapped(path)) for path in paths}


def checksums(folder: Path) -> dict[str, str]:
    return msgspec.json.decode(mapped(folder / CHECKSUMS).data, type=dict[str, str])


def verified(path: Path, expected: Mapping[str, str]) -> Bytes:
    data = mapped(path)
    if path.name in expected and checksum(data) != expected[path.name]:
        cure = "delete its folder, which esc then builds again"
        cure = cure if (path.parent / CHECKSUMS).exists() else "copy or install the model again"
        raise ModelError(f"{path} is damaged; {cure}")
    return data
