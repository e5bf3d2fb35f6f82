"""From a model folder, a mode and a device to a decision rule that is ready to run."""

from __future__ import annotations

import re
from dataclasses import dataclass

from msgspec.structs import replace

from esc_cli.engine.batching import Batching, Runner, Tokens
from esc_cli.engine.decision import Decider
from esc_cli.engine.escher import Escher, EscherEncoder
from esc_cli.engine.model import Model, graph
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.engine.session import Session
from esc_cli.engine.settings import Calibration, Mode, Settings, Weights
from esc_cli.engine.shortlist import Shortlist, ShortlistEncoder
from esc_cli.errors import DeviceError, ModelError
from esc_cli.machine import cores

_CPU_BATCHING = Batching(tokens=256, step=1)
_CUDA_BATCHING = Batching(tokens=32_768, step=16)
_SECOND_OPINION = 0.4
"""The shipped shortlist's say beside an ESCHER with which it was not calibrated."""


@dataclass(frozen=True)
class Hardware:
    """Where to run. `device` is `auto`, `cpu`, `cuda`, `cuda:N` or `cuda:N,M`."""

    device: str = "auto"
    threads: int | None = None
    batch_tokens: int | None = None

    def gpus(self) -> list[int]:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+(,\d+)*)?", self.device):
            raise DeviceError(f"no device {self.device!r}; choose auto, cpu, cuda or cuda:N")
        numbers = self.device.partition(":")[2] or "0"
        return [] if self.device == "cpu" else [int(number) for number in numbers.split(",")]


@dataclass(frozen=True)
class Engine:
    decider: Decider
    device: str
    """Where it runs, in words."""
    on_gpu: bool

    @property
    def passage_words(self) -> int:
        """How many words of neighbouring sentences the model reads together."""
        shortlist = self.decider.shortlist
        return shortlist.encoder.encoding.passage_words if shortlist else 0


def load_engine(model: Model, mode: Mode | None, hardware: Hardware) -> Engine:
    """Only `auto` may settle for the CPU, and then the engine says why."""
    settings = model.settings
    mode = mode or ("full" if not settings.shortlist else "balanced" if settings.escher else "fast")
    if mode != "fast" and settings.escher is None:
        raise ModelError(f"{model.folder} has no ESCHER, so its only mode is fast")
    if mode == "fast" and settings.shortlist is None:
        raise ModelError(f"{model.folder} has no shortlist, so its modes are balanced and full")
    part = settings.shortlist if mode == "fast" else settings.escher
    assert part is not None
    why, threads = "", hardware.threads or cores()
    if gpus := hardware.gpus():
        try:
            decider = _decider(model, mode, _Place(gpus, threads, hardware.batch_tokens))
            return Engine(decider, f"cuda:{','.join(map(str, gpus))} ({part.cuda})", on_gpu=True)
        except DeviceError as error:
            if hardware.device != "auto":
                raise DeviceError(f"cannot use {hardware.device}: {error}") from None
            why = f"; not CUDA: {str(error).partition(';')[0]}"
    decider = _decider(model, mode, _Place([], threads, hardware.batch_tokens))
    return Engine(
        decider, f"cpu ({part.cpu}, {threads} thread{'s' * (threads > 1)}{why})", on_gpu=False
    )


@dataclass(frozen=True)
class _Place:
    gpus: list[int]
    threads: int
    batch_tokens: int | None

    def runner(self, model: Model, kind: str) -> Runner:
        usual = _CUDA_BATCHING if self.gpus else _CPU_BATCHING
        batching = Batching(self.batch_tokens or usual.tokens, usual.step)
        if not self.gpus:
            # Whole batches side by side use cores better than threads within each operator.
            return Runner([Session(model.folder / graph(kind, "cpu"))] * self.threads, batching)
        sessions = [Session(model.folder / graph(kind, "cuda"), gpu) for gpu in self.gpus]
        for session in sessions:  # A missing library may show only when a kernel runs.
            list(Runner([session], batching)([Tokens([0, 0])]))
        return Runner(sessions, batching)


def _decider(model: Model, mode: Mode, place: _Place) -> Decider:
    settings, front = model.settings, model
    if mode == "balanced" and settings.shortlist is None:
        front = Model()
        settings = _behind(settings, front.settings)
    escher = shortlist = None
    if first := front.settings.shortlist:
        runner = place.runner(front, "shortlist")
        width = (
            first.config.get("hidden_size") or first.config.get("d_model") or first.config["dim"]
        )
        space = SenseSpace(width, front.sense_arrays())
        shortlist = Shortlist(ShortlistEncoder(front.vocabulary, first.encoding), runner, space)
    if settings.escher and mode != "fast":
        runner = place.runner(model, "escher")
        escher = Escher(EscherEncoder(model.vocabulary, settings.escher.encoding), runner)
    return Decider(settings, mode, escher, shortlist, front.counts())


def _behind(own: Settings, front: Settings) -> Settings:
    """Settings for a user's ESCHER behind another folder's shortlist."""

    def join(second: Calibration, first: Calibration) -> Calibration:
        both = Weights(
            shortlist=_SECOND_OPINION * first.shortlist.shortlist,
            escher=second.escher.escher,
            prior=max(second.escher.prior, _SECOND_OPINION * first.shortlist.prior),
            case=max(second.escher.case, _SECOND_OPINION * first.shortlist.case),
        )
        return replace(first, both=both)

    known, unknown = join(own.known, front.known), join(own.unknown, front.unknown)
    return replace(own, known=known, unknown=unknown, doubt=front.doubt, rivals=front.rivals)
