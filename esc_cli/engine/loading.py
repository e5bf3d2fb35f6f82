"""From a model folder, a mode and a device to a decision rule that is ready to run."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from esc_cli.engine.batching import Batching, Runner, Tokens
from esc_cli.engine.decision import Decider
from esc_cli.engine.escher import Escher, EscherEncoder
from esc_cli.engine.heads import Heads
from esc_cli.engine.model import Model
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.engine.session import Session, cuda_problem
from esc_cli.engine.settings import (
    Calibration,
    EscherEncoding,
    Mode,
    NetworkSettings,
    Settings,
    ShortlistEncoding,
    Weights,
)
from esc_cli.engine.shortlist import Shortlist, ShortlistEncoder
from esc_cli.errors import DeviceError, ModelError
from esc_cli.machine import cores

T = TypeVar("T")

_CPU_BATCHING = Batching(tokens=384, step=1)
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


class Tagger(NamedTuple):
    """The finder's heads, and the shortlist whose states they read."""

    shortlist: Shortlist
    heads: Heads


@dataclass(frozen=True)
class Engine:
    decider: Decider
    tagger: Callable[[], Tagger]
    """The model's own or else the shipped one, loaded when it is first asked for."""
    device: str
    """Where it runs, in words."""
    on_gpu: bool

    @property
    def passage_words(self) -> int:
        """How many words of neighbouring sentences the model reads together."""
        return self.decider.passage_words


def load_engine(model: Model, mode: Mode | None, hardware: Hardware) -> Engine:
    """Only `auto` may settle for the CPU, and then the engine says why."""
    has = model.settings.networks
    mode = mode or ("full" if "shortlist" not in has else "balanced" if "escher" in has else "fast")
    if mode != "fast" and "escher" not in has:
        raise ModelError(f"{model.folder} has no ESCHER, so its only mode is fast")
    if mode == "fast" and "shortlist" not in has:
        raise ModelError(f"{model.folder} has no shortlist, so its modes are balanced and full")
    network = model.network("shortlist" if mode == "fast" else "escher")
    decider, place = _placed(hardware, lambda place: _decider(model, mode, place))
    tagger = functools.cache(lambda: _tagger(model, decider, place))
    return Engine(decider, tagger, place.describe(network), bool(place.gpus))


def load_shortlist(model: Model, hardware: Hardware, early: bool = False) -> Shortlist:
    """The shortlist alone: whole, or with its `early` exit."""
    return _placed(hardware, lambda place: _shortlist(model, place, early))[0]


@dataclass(frozen=True)
class _Place:
    gpus: list[int]
    threads: int
    batch_tokens: int | None
    why: str = ""
    """It is not on CUDA."""

    def describe(self, network: NetworkSettings) -> str:
        if self.gpus:
            return f"cuda:{','.join(map(str, self.gpus))} ({network.cuda})"
        return f"cpu ({network.cpu}, {self.threads} thread{'s' * (self.threads > 1)}{self.why})"

    def runner(self, model: Model, kind: str, name: str) -> Runner:
        usual = _CUDA_BATCHING if self.gpus else _CPU_BATCHING
        batching = Batching(self.batch_tokens or usual.tokens, usual.step)
        if not self.gpus:
            # Whole batches side by side use cores better than threads within each operator.
            return Runner([Session(model.graph(kind, name, "cpu"))] * self.threads, batching)
        sessions = [Session(model.graph(kind, name, "cuda"), gpu) for gpu in self.gpus]
        for session in sessions:  # A missing library may show only when a kernel runs.
            Runner([session], batching)([Tokens([0, 0], [(0, 1)])])
        return Runner(sessions, batching)


def _placed(hardware: Hardware, load: Callable[[_Place], T]) -> tuple[T, _Place]:
    place = _Place(hardware.gpus(), hardware.threads or cores(), hardware.batch_tokens)
    try:
        if problem := next(filter(None, map(cuda_problem, place.gpus)), None):
            raise DeviceError(problem)
        return load(place), place
    except DeviceError as error:
        if hardware.device != "auto":
            raise DeviceError(f"cannot use {hardware.device}: {error}") from None
        why = f"; not CUDA: {str(error).partition(';')[0]}"
    place = _Place([], place.threads, place.batch_tokens, why)
    return load(place), place


def _shortlist(model: Model, place: _Place, early: bool) -> Shortlist:
    encoding = model.network("shortlist").encoding
    assert isinstance(encoding, ShortlistEncoding)
    encoder = ShortlistEncoder(model.vocabulary("shortlist"), encoding)
    space = SenseSpace(model.sense_arrays())
    whole = functools.cache(lambda: place.runner(model, "shortlist", "shortlist"))
    if early and encoding.exit_layer:  # The upper layers are loaded if a definition needs them.
        exit = place.runner(model, "shortlist", "exit")
        return Shortlist(encoder, lambda inputs: whole()(inputs), space, exit)
    return Shortlist(encoder, whole(), space)


def _decider(model: Model, mode: Mode, place: _Place) -> Decider:
    settings, front = model.settings, model
    if mode == "balanced" and "shortlist" not in settings.networks:
        front = Model()
        settings = _behind(settings, front.settings)
    escher = shortlist = None
    if "shortlist" in front.settings.networks:
        shortlist = _shortlist(front, place, early=mode == "fast")
    if mode != "fast":
        encoding = model.network("escher").encoding
        assert isinstance(encoding, EscherEncoding)
        encoder = EscherEncoder(model.vocabulary("escher"), encoding)
        escher = Escher(encoder, place.runner(model, "escher", "escher"))
    shipped = (
        _shortlist(Model(), place, early=False) if shortlist and settings.uses_shipped else None
    )
    return Decider(settings, mode, escher, shortlist, front.counts(), shipped)


def _tagger(model: Model, decider: Decider, place: _Place) -> Tagger:
    """A shortlist that the decider has is shared with it, so that a passage is read once."""
    shortlist = decider.shortlist
    if not model.has_finder:
        borrowed = None if "shortlist" in model.settings.networks else shortlist
        model, shortlist = Model(), decider.shipped or borrowed
    shortlist = shortlist or _shortlist(model, place, early=decider.mode == "fast")
    graph = "exit" if shortlist.exit else "shortlist"
    return Tagger(shortlist, Heads.of_graph(model.finder_arrays(), graph))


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
    return replace(own, known=known, unknown=unknown)
