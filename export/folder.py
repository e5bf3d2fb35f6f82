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
from typing import Literal

import msgspec
import torch
from msgspec.structs import replace
from safetensors.numpy import save

from esc_cli.engine import model as names
from esc_cli.engine.batching import Batching, Runner
from esc_cli.engine.session import Session
from esc_cli.engine.settings import EscherEncoding, EscherPart, Settings, ShortlistPart
from esc_cli.errors import ModelError
from esc_cli.io.atomic import replacing_folder

from . import networks
from .check import Agreement, sample_questions
from .checkpoint import Checkpoint
from .fused import write_fused
from .generic import write_generic
from .graph import Graph, Precision
from .layout import stacks
from .quantise import Ranges, rows_to_int8, watching
from .store import Store

Report = Callable[[str], None]


@dataclass(frozen=True)
class ExportOptions:
    precision: Literal["auto", "int8", "float32"] = "auto"
    """Of the CPU graph. `auto` keeps int8 only if the answers hold."""
    checks: int = 200


@contextmanager
def new_model_folder(path: Path) -> Iterator[Path]:
    """Replaces an earlier model, but never a folder that holds anything else."""
    if path.exists():
        strangers = sorted(file.name for file in path.iterdir() if file.name not in names.FILES)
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
    tokenizers = [json.loads(checkpoint.tokenizer) for checkpoint in checkpoints]
    if any(tokenizer["model"] != tokenizers[0]["model"] for tokenizer in tokenizers):
        raise ModelError("the two checkpoints have different vocabularies; export them apart")
    settings, store = _tuning(checkpoints), Store(folder / names.WEIGHTS)
    counts: dict[str, int] = {}
    for checkpoint in checkpoints:
        part = _Exporter(checkpoint, options, report).write(folder, store)
        settings = replace(settings, **{checkpoint.kind: part})
        counts |= checkpoint.counts
        if checkpoint.space:
            arrays = {name: tensor.numpy() for name, tensor in checkpoint.space.items()}
            arrays["vectors"] = rows_to_int8(arrays["vectors"].astype("float32"))[0]
            arrays |= {
                name: array.astype("float16") for name, array in arrays.items() if "." in name
            }
            (folder / names.SENSES).write_bytes(save(arrays))
    (folder / names.TOKENIZER).write_text(checkpoints[0].tokenizer, encoding="utf-8")
    packed = gzip.compress(msgspec.json.encode(counts, order="sorted"), mtime=0)
    (folder / names.COUNTS).write_bytes(packed)
    names.write_settings(settings, folder)
    return settings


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
        self.stacks = stacks(checkpoint.config)
        self.network = networks.rebuild(checkpoint)
        self.questions = sample_questions(options.checks)
        with watching(self.network) as self.ranges:
            self.expected = networks.decider(checkpoint, self.network.runner())(self.questions)

    def write(self, folder: Path, store: Store) -> EscherPart | ShortlistPart:
        checkpoint = self.checkpoint
        on_cpu, on_cuda = (folder / names.graph(checkpoint.kind, kind) for kind in ("cpu", "cuda"))
        cpu: Literal["int8", "float32"] = "int8" if self._keeps_int8(folder) else "float32"
        cuda: Literal["float16", "float32"] = "float16" if self.stacks else "float32"
        ranges = self.ranges if cpu == "int8" else None
        agreement = {"cpu": self._checked(on_cpu, store, cpu, ranges)}
        if cpu == "float32" and agreement["cpu"].shift > 1e-3:
            raise ModelError(f"the exported graph is wrong: {agreement['cpu']}")
        if self.stacks:
            agreement["cuda"] = self._checked(on_cuda, store, cuda, ranges)
            if not agreement["cuda"].holds and cpu == "float32":
                cuda, agreement["cuda"] = "float32", agreement["cpu"]
        if cuda == "float32":
            shutil.copyfile(on_cpu, on_cuda)
        self.report(f"chose {cpu} for the CPU and {cuda} for CUDA")
        values = {
            "source": checkpoint.source,
            "config": checkpoint.config,
            "cpu": cpu,
            "cuda": cuda,
        }
        values |= {"agreement": {device: round(one.same, 4) for device, one in agreement.items()}}
        kind = EscherPart if isinstance(checkpoint.encoding, EscherEncoding) else ShortlistPart
        return kind(encoding=checkpoint.encoding, **values)  # type: ignore[arg-type]

    def _keeps_int8(self, folder: Path) -> bool:
        if self.stacks is None and self.options.precision == "int8":
            raise ModelError("int8 is for the BERT, RoBERTa and BART families only")
        if self.stacks is None or self.options.precision != "auto":
            return self.options.precision == "int8"
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            store = Store(Path(trial, names.WEIGHTS))
            return self._checked(
                Path(trial, "trial.onnx"), store, "int8", self.ranges, "trial of "
            ).holds

    def _checked(
        self, path: Path, store: Store, precision: Precision, ranges: Ranges | None, label: str = ""
    ) -> Agreement:
        """Write a graph and run it, on the CPU whatever its precision."""
        if self.stacks:
            graph = Graph(self.checkpoint.weights, store, precision, ranges)
            write_fused(self.checkpoint, self.stacks, graph, path)
        else:
            write_generic(self.network, store, path)
        batching = Batching(1024, 16) if precision == "float16" else Batching()
        runner = Runner([Session(path)] * torch.get_num_threads(), batching)
        found = networks.decider(self.checkpoint, runner)(self.questions)
        agreement = Agreement.between(self.expected, found)
        self.report(f"{label}{precision} on {len(found)} targets: {agreement}")
        return agreement
