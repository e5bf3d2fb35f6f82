"""Length-sorted batches under a token budget, and running a network over them."""

from __future__ import annotations

import itertools
import queue
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.errors import OutOfMemoryError

Floats = NDArray[np.floating]
Span = tuple[int, int]
"""A start and a stop."""


class Tokens(NamedTuple):
    """One model input, and the spans of it that are wanted."""

    ids: list[int]
    spans: Sequence[Span] = ()
    second: int | None = None
    """Where the second segment starts."""


class Batch(NamedTuple):
    """Inputs padded on the right."""

    ids: NDArray[np.int32]
    segments: NDArray[np.int32]
    lengths: NDArray[np.int32]
    spans: NDArray[np.int64]
    """The row, start and stop of each."""


Outputs = dict[str, Floats]
"""A row for each span: the `means` of its states, the `early` ones at a shortlist's exit, and
ESCHER's start plus end `logits`."""

Network = Callable[[Batch], Outputs]
Encoder = Callable[[Sequence[Tokens]], Outputs]
"""Takes any number of inputs, and gives the rows of their spans in order."""

_Result = tuple[list[int], Outputs]


@dataclass(frozen=True)
class Batching:
    """How inputs are grouped.

    With `step` 1 a batch holds inputs of one length. Nothing is padded then, so no sum changes
    its order with the batch, and an answer is the same to the bit in any company.
    """

    tokens: int = 512
    step: int = 1

    def plan(self, lengths: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
        """The width and the members of each batch, longest first."""
        by_width: dict[int, list[int]] = {}
        for index, length in enumerate(lengths):
            by_width.setdefault(-(-length // self.step) * self.step, []).append(index)
        for width, members in sorted(by_width.items(), reverse=True):
            size = max(1, self.tokens // width)
            for start in range(0, len(members), size):
                yield width, members[start : start + size]


def pad(inputs: Sequence[Tokens], width: int = 0) -> Batch:
    lengths = np.array([len(tokens.ids) for tokens in inputs], np.int32)
    ids = np.zeros((len(inputs), width or lengths.max()), np.int32)
    segments = np.zeros_like(ids)
    spans: list[int] = []
    for row, tokens in enumerate(inputs):
        ids[row, : len(tokens.ids)] = tokens.ids
        if tokens.second is not None:
            segments[row, tokens.second : len(tokens.ids)] = 1
        for start, stop in tokens.spans:
            spans += row, start, stop
    return Batch(ids, segments, lengths, np.array(spans, np.int64).reshape(-1, 3))


@dataclass
class Runner:
    """An `Encoder`. It runs a batch at a time on each of `networks`, and counts what they read."""

    networks: Sequence[Network]
    batching: Batching = field(default_factory=Batching)
    tokens: int = 0
    padding: int = 0

    def __call__(self, inputs: Sequence[Tokens]) -> Outputs:
        lengths = [len(tokens.ids) for tokens in inputs]
        plan = list(self.batching.plan(lengths))
        self.tokens += sum(lengths)
        self.padding += sum(width * len(members) for width, members in plan) - sum(lengths)
        bounds = list(itertools.accumulate((len(tokens.spans) for tokens in inputs), initial=0))
        gathered: Outputs = {}
        for members, outputs in self._results(inputs, plan):
            rows = [row for index in members for row in range(bounds[index], bounds[index + 1])]
            for name, values in outputs.items():
                if name not in gathered:
                    gathered[name] = np.empty((bounds[-1], *values.shape[1:]), np.float32)
                gathered[name][rows] = values
        return gathered

    def _results(
        self, inputs: Sequence[Tokens], plan: list[tuple[int, list[int]]]
    ) -> Iterator[_Result]:
        """Networks work in threads, a few batches ahead of the caller."""
        if len(self.networks) == 1 and self.batching.step == 1:  # One core has nothing to overlap.
            for width, members in plan:
                yield from self._run(self.networks[0], inputs, members, width)
            return
        idle: queue.SimpleQueue[Network] = queue.SimpleQueue()
        for network in self.networks:
            idle.put(network)

        def work(width: int, members: list[int]) -> list[_Result]:
            network = idle.get()
            try:
                return self._run(network, inputs, members, width)
            finally:
                idle.put(network)

        pool = ThreadPoolExecutor(len(self.networks))
        waiting: deque[Future[list[_Result]]] = deque()
        try:
            for width, members in plan:
                waiting.append(pool.submit(work, width, members))
                if len(waiting) > 2 * len(self.networks):
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _run(
        self, network: Network, inputs: Sequence[Tokens], members: list[int], width: int
    ) -> list[_Result]:
        try:
            return [(members, network(pad([inputs[index] for index in members], width)))]
        except OutOfMemoryError:
            if len(members) == 1:
                raise
        half = len(members) // 2
        self.batching = Batching(min(self.batching.tokens, half * width), self.batching.step)
        parts = (members[:half], members[half:])
        return [result for part in parts for result in self._run(network, inputs, part, width)]
