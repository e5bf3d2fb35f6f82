"""A model folder. Opening one runs no code from it."""

from __future__ import annotations

import functools
import gzip
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from safetensors.numpy import load

from esc_cli.engine import files, migration
from esc_cli.engine.locating import locate
from esc_cli.engine.sense_space import Arrays
from esc_cli.engine.settings import FORMAT, NetworkSettings, Settings
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing

T = TypeVar("T")


class Model:
    """`name` is a folder, `large` or a Hugging Face id; without one, the shipped model."""

    def __init__(self, name: str | Path | None = None) -> None:
        self.folder = files.SHIPPED if name is None else locate(str(name))
        if not (self.folder / files.SETTINGS).is_file():
            raise ModelError(f"{name} has no {files.SETTINGS}; `esc export` makes a model folder")
        self.settings = Settings()
        self.settings = self._read(files.SETTINGS, self._parse_settings)
        self._vocabulary = functools.cache(self._read_vocabulary)
        self._home = functools.cache(self._find_home)

    def network(self, kind: str) -> NetworkSettings:
        if kind not in self.settings.networks:
            raise ModelError(f"{self.folder} has no {kind}")
        return self.settings.networks[kind]

    def vocabulary(self, kind: str) -> Vocabulary:
        network = self.network(kind)
        return self._vocabulary(self._home(kind) / network.tokenizer)

    def graph(self, kind: str, name: str, device: str) -> files.Graph:
        """One of the graphs of a network, for `cpu` or `cuda`."""
        path = self._home(kind) / files.graph(name, device)
        update = functools.partial(migration.graph, encoding=self.network(kind).encoding)
        return files.Graph(path, self._read(path, update), self._map(path.with_name(files.WEIGHTS)))

    def counts(self) -> dict[str, int]:
        """How often each sense was gold in training."""
        return self._read(
            files.COUNTS,
            lambda data: msgspec.json.decode(gzip.decompress(data), type=dict[str, int]),
        )

    def sense_arrays(self) -> Arrays:
        """None are stored for a shortlist that compares states as they are."""
        encoding = self.network("shortlist").encoding
        listed = self.settings.checksums
        trained = files.SENSES in listed if listed else not encoding.markers
        return (
            self._read(files.SENSES, load)
            if trained or (self.folder / files.SENSES).exists()
            else {}
        )

    @property
    def has_finder(self) -> bool:
        return files.FINDER in self.settings.checksums

    def finder_arrays(self) -> Arrays:
        """The heads for each of the shortlist's graphs, whose name comes before theirs."""
        return self._read(files.FINDER, load)

    def adapters(self, kind: str) -> Arrays:
        return self._read(files.adapters(kind), load)

    def store(self, **changes: object) -> None:
        """Change settings of the folder itself."""
        self.settings = msgspec.structs.replace(self.settings, **changes)
        write_settings(self.settings, self.folder)

    def signature(self) -> str:
        """Changes whenever the model does."""
        digest = hashlib.sha256()
        for path in filter(Path.exists, (self.folder / name for name in files.ALL)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _find_home(self, kind: str) -> Path:
        """The folder with a network's graphs and tokenizer."""
        if self.network(kind).base is None:
            return self.folder
        from esc_cli.engine.building import built

        return built(self.network(kind), self.adapters(kind))

    def _parse_settings(self, data: bytes) -> Settings:
        stored = msgspec.json.decode(data, type=dict[str, Any])
        if stored["format"] > FORMAT:
            raise ValueError("it was written by a newer esc; upgrade esc to use it")
        return msgspec.convert(migration.settings(stored), Settings)

    def _read_vocabulary(self, path: Path) -> Vocabulary:
        return self._read(path, lambda data: Vocabulary(data.decode()))

    def _read(self, name: str | Path, parse: Callable[[bytes], T]) -> T:
        path = self.folder / name if isinstance(name, str) else name
        data = self._map(path)
        try:
            return parse(data.tobytes())
        except Exception as error:  # tokenizers and safetensors raise nothing narrower.
            raise ModelError(f"{path}: {error}") from None

    def _map(self, path: Path) -> files.Bytes:
        own = path.parent == self.folder
        return files.verified(
            path, self.settings.checksums if own else files.checksums(path.parent)
        )


def write_settings(settings: Settings, folder: Path) -> None:
    with replacing(folder / files.SETTINGS) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
