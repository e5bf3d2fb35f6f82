"""Graphs that are built on first use, from a stock encoder and a folder's adapters."""

from __future__ import annotations

import hashlib
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import platformdirs
import xxhash
from filelock import FileLock

from esc_cli.engine import files
from esc_cli.engine.locating import first_line
from esc_cli.engine.sense_space import Arrays
from esc_cli.engine.settings import Base, NetworkSettings
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing_folder

if TYPE_CHECKING:  # Type checkers know the package by its folder's name.
    from export import adapted, outputs
else:
    from esc_cli.export import adapted, outputs

__all__ = ["STOCK_WEIGHTS", "built", "cache", "describe", "fetched", "outputs"]

STOCK_WEIGHTS = "model.safetensors"


def cache() -> Path:
    return platformdirs.user_cache_path("esc", appauthor=False)


def identity(network: NetworkSettings, adapters: Arrays) -> str:
    """Names all that a network's graphs depend on."""
    base = network.base.sha256 if network.base else None
    shape = [network.config[key] for key in ("num_hidden_layers", "layer_norm_eps")]
    read = network.encoding.graphs(), network.encoding.layers, adapted.VERSION
    digest = xxhash.xxh3_64(msgspec.json.encode([base, shape, read, network.cpu], order="sorted"))
    for name in sorted(adapters):
        digest.update(name.encode() + adapters[name].tobytes())
    return digest.hexdigest()


def built(network: NetworkSettings, adapters: Arrays) -> Path:
    """The folder with the network's graphs. Of processes that start together, one builds it."""
    assert network.base is not None
    folder = cache() / f"{network.encoding.kind}-{identity(network, adapters)}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            for abandoned in folder.parent.glob(f".{folder.name}.*"):
                shutil.rmtree(abandoned)
            stock = fetched(network.base)
            if sys.stderr.isatty():
                print(f"building {folder}, once", file=sys.stderr)
            with replacing_folder(folder) as draft:
                shutil.copyfile(stock[files.TOKENIZER], draft / files.TOKENIZER)
                adapted.write_adapted(network, stock[STOCK_WEIGHTS], adapters, draft)
                (draft / files.CHECKSUMS).write_bytes(
                    msgspec.json.encode(files.checksums_of(draft))
                )
    return folder


def describe(name: str) -> Base:
    """A pretrained encoder as it is today."""
    paths = {file: _download(name, file) for file in (STOCK_WEIGHTS, files.TOKENIZER)}
    home = str(Path(name).absolute()) if Path(name).is_dir() else name
    return Base(name=home, sha256={file: _sha256(path) for file, path in paths.items()})


def fetched(base: Base) -> dict[str, Path]:
    """The encoder's files, which must be those that the adapters were trained on."""
    paths = {file: _download(base.name, file) for file in (STOCK_WEIGHTS, files.TOKENIZER)}
    for file, path in paths.items():
        if _sha256(path) != base.sha256[file]:
            raise ModelError(
                f"{path} is not the file of {base.name} that this model was trained on; "
                "if it is damaged, delete it and what it links to, and try again"
            )
    return paths


def _download(name: str, file: str) -> Path:
    if Path(name, file).is_file():
        return Path(name, file)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        kept = try_to_load_from_cache(name, file)
        return Path(kept if isinstance(kept, str) else hf_hub_download(name, file))
    except Exception as error:  # The hub's errors derive from whichever HTTP library it uses.
        raise ModelError(f"cannot get {file} of {name}: {first_line(error)}") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
