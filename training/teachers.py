"""The finished stages and models that a stage learns from."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
import xxhash

from esc_cli.engine.batching import Encoder, Floats
from esc_cli.engine.building import built, identity
from esc_cli.engine.decision import Decider
from esc_cli.engine.loading import Hardware, load_engine
from esc_cli.engine.model import Model
from esc_cli.engine.question import Question, Ragged
from esc_cli.engine.settings import Mode
from esc_cli.engine.shortlist import Shortlist
from esc_cli.errors import ModelError
from esc_cli.inventory.base import Sense

from .bridge import Checkpoint, folder, networks, reading
from .cache import ArrayCache, CachedLogits, CachedStates, digest
from .data.labels import Label

T = TypeVar("T")

_SHORTLIST = ":shortlist"
"""After a model's name, it leaves out the model's ESCHER."""


def chunks(items: Sequence[T], size: int = 8192) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def ask(decider: Decider, labels: Sequence[Label]) -> list[Floats]:
    """Each label's probabilities."""
    parts = (decider([label.question for label in part]) for part in chunks(labels))
    return [np.array(row) for part in parts for row in part]


@dataclass
class Library:
    """Opens what a recipe names: a stage of the run in `output`, a checkpoint or a model."""

    output: Path
    device: torch.device

    def __post_init__(self) -> None:
        self.decider = functools.cache(self._open)
        self._frozen: dict[str, Encoder] = {}

    def checkpoint_path(self, name: str) -> Path | None:
        places = (
            self.output / name / reading.CHECKPOINT,
            Path(name, reading.CHECKPOINT),
            Path(name),
        )
        return next(filter(Path.is_file, places), None)

    def model(self, name: str) -> Model:
        name = name.removesuffix(_SHORTLIST)
        exported = self.output / name / "model"
        return Model(exported if exported.is_dir() else None if name == "shipped" else name)

    def signature(self, name: str) -> str:
        """Changes when the stage or model is trained again."""
        path = self.checkpoint_path(name)
        return _signature(reading.read_checkpoint(path)) if path else self.model(name).signature()

    def frozen(self, checkpoint: Checkpoint) -> Encoder | None:
        """A shortlist's network if that is a stock encoder, whose states all stages share."""
        if not checkpoint.base or checkpoint.weights or checkpoint.kind != "shortlist":
            return None
        network = folder.network_settings(checkpoint, "int8")
        adapters = folder.adapters_of(checkpoint)
        name = identity(network, adapters)

        def load() -> Encoder:
            if self.device.type == "cpu":
                return folder.open_graph(built(network, adapters), "shortlist", "cpu")
            return networks.rebuild(checkpoint).to(self.device).runner()

        return self._frozen.setdefault(name, CachedStates(_lazy(load), self.cache(name)))

    def shortlist(self, name: str) -> Shortlist:
        shortlist = self.decider(name).shortlist
        if shortlist is None or not shortlist.space.arrays:
            raise ModelError(f"{name} has no vectors for senses")
        return shortlist

    def sense_vectors(self, name: str, senses: Sequence[Sense]) -> Floats:
        """Learned ones where there are any."""
        shortlist = self.shortlist(name)
        rows = shortlist.space.rows(tuple(senses))
        vectors = shortlist.space.learned(rows)
        unlearned = {index: senses[index] for index in np.flatnonzero(rows < 0).tolist()}
        read = shortlist.read(list(unlearned.values()))
        for index, sense in unlearned.items():
            vectors[index] = read[sense]
        return vectors

    def cached(self, decider: Decider, source: Model | Checkpoint) -> Decider:
        """The decider of a model or checkpoint, with what its networks compute kept on disk."""
        parts = _network_names(source)
        if decider.shortlist and not isinstance(decider.shortlist.runner, CachedStates):
            cache = self.cache(parts["shortlist"])
            decider.shortlist.runner = CachedStates(decider.shortlist.runner, cache)
            decider.shortlist.exit = None
        if decider.escher:
            decider.escher = CachedLogits(decider.escher, self.cache(parts["escher"]))
        return decider

    def _open(self, name: str) -> Decider:
        """A stage runs from its checkpoint, and so needs no export."""
        if path := self.checkpoint_path(name):
            checkpoint = reading.read_checkpoint(path)
            runner = _lazy(lambda: networks.rebuild(checkpoint).to(self.device).runner())
            decider = networks.decider(checkpoint, self.frozen(checkpoint) or runner)
            return self.cached(decider, checkpoint)
        model = self.model(name)
        mode: Mode | None = "fast" if name.endswith(_SHORTLIST) else None
        return self.cached(load_engine(model, mode, self.hardware).decider, model)

    @property
    def hardware(self) -> Hardware:
        return Hardware("cpu" if self.device.type == "cpu" else "auto", torch.get_num_threads())

    def cache(self, name: str) -> ArrayCache:
        return ArrayCache(self.output / "cache" / f"{name}.sqlite")


def _signature(checkpoint: Checkpoint) -> str:
    total = xxhash.xxh3_64()
    for tensor in (*checkpoint.weights.values(), *checkpoint.space.values()):
        total.update(tensor.contiguous().numpy().data)
    return total.hexdigest()


def _network_names(source: Model | Checkpoint) -> dict[str, str]:
    """For each network, a name that changes with its weights."""
    if not isinstance(source, Model):
        return {source.kind: _signature(source)}
    settings = source.settings
    whole = digest(settings.checksums.items()).hex() if settings.checksums else source.signature()
    return {
        kind: identity(network, source.adapters(kind)) if network.base else f"{whole}-{kind}"
        for kind, network in settings.networks.items()
    }


def _lazy(load: Callable[[], Encoder]) -> Encoder:
    """A network whose answers are all cached is never loaded."""
    loaded = functools.cache(load)
    return lambda inputs: loaded()(inputs)


@dataclass
class Teachers:
    """Their probabilities are raised to `powers` and multiplied. Their spaces lie side by side."""

    library: Library
    powers: Mapping[str, float]

    def label(self, labels: Sequence[Label], vectors: bool = False) -> None:
        """Give the labels that lack them the teachers' probabilities, and maybe their vectors."""
        for part in chunks([label for label in labels if self.powers and label.teacher is None]):
            questions = [label.question for label in part]
            ragged = Ragged.of(questions)
            logits = np.zeros(len(ragged.rows))
            for name, power in self.powers.items():
                logits += power * np.log(
                    np.concatenate(self.library.decider(name)(questions)) + 1e-9
                )
            for label, row in zip(
                part, np.split(ragged.softmax(logits), ragged.starts[1:]), strict=True
            ):
                label.teacher, label.gold = row, label.gold or (int(row.argmax()),)
            if vectors:
                joined = self._target_vectors(questions)
                for label, vector in zip(part, joined.astype(np.float16), strict=True):
                    label.vector = vector

    def sense_vectors(self, senses: Sequence[Sense]) -> Floats:
        return self._joined(lambda name: self.library.sense_vectors(name, senses))

    def gloss_vectors(self, senses: Sequence[Sense]) -> Floats:
        def read(name: str) -> Floats:
            vectors = self.library.shortlist(name).read(senses)
            return np.stack([vectors[sense] for sense in senses])

        return self._joined(read)

    def _target_vectors(self, questions: Sequence[Question]) -> Floats:
        return self._joined(lambda name: self.library.shortlist(name).target_vectors(questions))

    def _joined(self, vectors: Callable[[str], Floats]) -> Floats:
        """Unit vectors, in whose cosine each teacher has the say that it has in the logits."""
        says = {}
        for name, power in self.powers.items():
            weight = self.library.decider(name).settings.known.shortlist.shortlist
            says[name] = power * weight * self.library.shortlist(name).encoder.encoding.scale
        total = sum(says.values())
        return np.hstack([vectors(name) * (say / total) ** 0.5 for name, say in says.items()])
