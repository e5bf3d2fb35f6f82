"""Checkpoints to a model folder."""

from __future__ import annotations

import gzip
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace
from safetensors.numpy import save

from esc_cli.engine import files
from esc_cli.engine.batching import Batching, Runner
from esc_cli.engine.building import built
from esc_cli.engine.model import write_settings
from esc_cli.engine.session import Session
from esc_cli.engine.settings import NetworkSettings, Precision, Settings
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing_folder

from . import networks
from .adapted import packed
from .check import Agreement, check_questions
from .checkpoint import Checkpoint, Tensors
from .families import stacks
from .fused import write_graphs
from .generic import traced
from .quantise import Extents, rows_to_int8
from .ranges import measured_ranges
from .store import Array, Store

Report = Callable[[str], None]


@dataclass(frozen=True)
class ExportOptions:
    precision: Precision = "auto"
    """Of the CPU graph. `auto` keeps int8 only if the answers hold."""
    checks: int = 200


@contextmanager
def new_model_folder(path: Path) -> Iterator[Path]:
    """Replaces an earlier model, but never a folder that holds anything else."""
    if path.exists():
        strangers = sorted(file.name for file in path.iterdir() if file.name not in files.ALL)
        if strangers:
            raise ModelError(
                f"{path} holds {strangers[0]}, no part of a model; choose a new folder"
            )
    with replacing_folder(path) as folder:
        yield folder


def write_model(
    checkpoints: Sequence[Checkpoint], folder: Path, options: ExportOptions, report: Report
) -> Settings:
    """Fill an empty folder with an ESCHER, a shortlist, or one of each."""
    if len({checkpoint.kind for checkpoint in checkpoints}) < len(checkpoints):
        raise ModelError("a model folder holds at most one ESCHER and one shortlist")
    store, described = Store(folder / files.WEIGHTS), {}
    counts: dict[str, int] = {}
    for checkpoint in checkpoints:
        network = _Exporter(checkpoint, options, report).write(folder, store)
        if not checkpoint.base:
            network = replace(network, tokenizer=_write_tokenizer(checkpoint, folder))
        described[checkpoint.kind] = network
        counts |= checkpoint.counts
        if checkpoint.space:
            arrays = _arrays(checkpoint.space)
            arrays |= {name: one.astype("float16") for name, one in arrays.items() if "." in name}
            arrays["vectors"] = rows_to_int8(arrays["vectors"].astype("float32"))[0]
            (folder / files.SENSES).write_bytes(save(arrays))
    zipped = gzip.compress(msgspec.json.encode(counts, order="sorted"), mtime=0)
    (folder / files.COUNTS).write_bytes(zipped)
    checksums = files.checksums_of(folder)
    settings = replace(_tuning(checkpoints), networks=described, checksums=checksums)
    write_settings(settings, folder)
    return settings


def adapters_of(checkpoint: Checkpoint) -> dict[str, Array]:
    return packed(_arrays(checkpoint.weights), _arrays(checkpoint.ranges))


def network_settings(checkpoint: Checkpoint, precision: Precision) -> NetworkSettings:
    return NetworkSettings(
        source=checkpoint.source,
        config=checkpoint.config,
        encoding=checkpoint.encoding,
        base=checkpoint.base,
        precision=precision,
        cpu="float32" if precision == "float32" else "int8",
    )


def open_graph(folder: Path, name: str, device: str) -> Runner:
    """A graph on the CPU, whichever device it is for."""
    path = folder / files.graph(name, device)
    session = Session(files.Graph(path, path.read_bytes(), files.mapped(folder / files.WEIGHTS)))
    batching = Batching(1024, 16) if device == "cuda" else Batching(256)
    return Runner([session] * torch.get_num_threads(), batching)


def _arrays(tensors: Tensors) -> dict[str, Array]:
    return {name: tensor.contiguous().numpy() for name, tensor in tensors.items()}


def _write_tokenizer(checkpoint: Checkpoint, folder: Path) -> str:
    """Networks with the same vocabulary share one file."""
    path = folder / files.TOKENIZER
    if path.exists():
        if json.loads(path.read_bytes())["model"] == json.loads(checkpoint.tokenizer)["model"]:
            return path.name
        path = folder / files.tokenizer(checkpoint.kind)
    path.write_text(checkpoint.tokenizer, encoding="utf-8")
    return path.name


def _tuning(checkpoints: Sequence[Checkpoint]) -> Settings:
    """Each network brings its own weights, and the shortlist those for both together."""
    ordered = sorted(checkpoints, key=lambda checkpoint: checkpoint.kind != "shortlist")
    first, last = (ordered[index].tuning or Settings() for index in (0, -1))
    data = dict.fromkeys(name for one in ordered for name in one.card.training_data)
    licence = "; ".join(dict.fromkeys(one.card.licence for one in ordered))
    return replace(
        first,
        card=replace(ordered[0].card, licence=licence, training_data=tuple(data)),
        known=replace(first.known, escher=last.known.escher),
        unknown=replace(first.unknown, escher=last.unknown.escher),
    )


class _Exporter:
    """Writes one network's graphs, in the smallest precision whose answers hold."""

    def __init__(self, checkpoint: Checkpoint, options: ExportOptions, report: Report) -> None:
        self.checkpoint, self.options = checkpoint, options
        self.report: Report = lambda text: report(f"{checkpoint.kind}: {text}")
        self.direct = stacks(checkpoint.config) is not None
        if not self.direct and options.precision == "int8":
            raise ModelError("int8 is for the BERT, RoBERTa and BART families only")
        self.network = networks.rebuild(checkpoint)
        self.questions = check_questions(options.checks)
        self.expected = networks.decider(checkpoint, self.network.runner())(self.questions)
        self.ranges = checkpoint.ranges
        self.extents: Extents = {}
        if self.direct and options.precision != "float32" and not self.ranges:
            self.ranges, self.extents = measured_ranges(self.network, checkpoint)

    def write(self, folder: Path, store: Store) -> NetworkSettings:
        network = network_settings(self.checkpoint, self.options.precision)
        if not self.direct or (
            network.precision == "auto" and not self._int8_holds(network, folder)
        ):
            network = replace(network, cpu="float32")
        if not self.direct:
            network = replace(network, cuda="float32")
        home = self._graphs(network, folder, store)
        agreement = {"cpu": self._check(home, "cpu", network.cpu)}
        if network.cpu == "float32" and agreement["cpu"].shift > 1e-3 and not network.base:
            raise ModelError(f"the exported graph is wrong: {agreement['cpu']}")
        if self.direct:
            agreement["cuda"] = self._check(home, "cuda", network.cuda)
            if not agreement["cuda"].holds and network.cpu == "float32" and not network.base:
                network, agreement["cuda"] = replace(network, cuda="float32"), agreement["cpu"]
        for name in network.encoding.graphs() if network.cuda == "float32" else ():
            shutil.copyfile(folder / files.graph(name, "cpu"), folder / files.graph(name, "cuda"))
        if network.base:
            (folder / files.adapters(self.checkpoint.kind)).write_bytes(
                save(adapters_of(self.checkpoint))
            )
        self.report(f"chose {network.cpu} for the CPU and {network.cuda} for CUDA")
        return replace(network, agreement={on: round(one.same, 4) for on, one in agreement.items()})

    def _int8_holds(self, network: NetworkSettings, folder: Path) -> bool:
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            home = self._graphs(network, Path(trial), Store(Path(trial, files.WEIGHTS)))
            return self._check(home, "cpu", "trial of int8").holds

    def _graphs(self, network: NetworkSettings, folder: Path, store: Store) -> Path:
        """Write the graphs, and say where they are."""
        if network.base:
            return built(network, adapters_of(self.checkpoint))
        if not self.direct:
            model = traced(self.network, store)
            (folder / files.graph(self.checkpoint.kind, "cpu")).write_bytes(
                model.SerializeToString()
            )
            return folder
        weights, ranges = self.checkpoint.weights, _arrays(self.ranges)
        write_graphs(
            network, lambda name: weights[name].float().numpy(), ranges, self.extents, store
        )
        return folder

    def _check(self, folder: Path, device: str, label: str) -> Agreement:
        runner = open_graph(folder, self.checkpoint.kind, device)
        found = networks.decider(self.checkpoint, runner)(self.questions)
        agreement = Agreement.between(self.expected, found)
        self.report(f"{label} on {len(found)} targets: {agreement}")
        return agreement
