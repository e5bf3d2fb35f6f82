"""Length-sorted batches under a token budget, and running a network over them."""

from __future__ import annotations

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


class Tokens(NamedTuple):
    """One model input."""

    ids: list[int]
    second: int | None = None
    """Where the second segment starts."""


class Batch(NamedTuple):
    """Inputs padded on the right."""

    ids: NDArray[np.int32]
    segments: NDArray[np.int32]
    lengths: NDArray[np.int32]


Network = Callable[[Batch], Floats]
"""Gives a vector for each token of each input."""

_Result = tuple[list[int], Batch, Floats]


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
    for row, tokens in enumerate(inputs):
        ids[row, : len(tokens.ids)] = tokens.ids
        if tokens.second is not None:
            segments[row, tokens.second : len(tokens.ids)] = 1
    return Batch(ids, segments, lengths)


@dataclass
class Runner:
    """Runs batches, one at a time on each of `networks`, and counts what they read."""

    networks: Sequence[Network]
    batching: Batching = field(default_factory=Batching)
    tokens: int = 0
    padding: int = 0

    def __call__(self, inputs: Sequence[Tokens]) -> Iterator[tuple[int, Floats]]:
        """Each input's index and token vectors, in no set order."""
        plan = self.batching.plan([len(tokens.ids) for tokens in inputs])
        for members, batch, states in self._results(inputs, plan):
            real = int(batch.lengths.sum())
            self.tokens += real
            self.padding += batch.ids.size - real
            for index, rows, length in zip(members, states, batch.lengths, strict=True):
                yield index, rows[:length]

    def _results(
        self, inputs: Sequence[Tokens], plan: Iterator[tuple[int, list[int]]]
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
        batch = pad([inputs[index] for index in members], width)
        try:
            return [(members, batch, network(batch))]
        except OutOfMemoryError:
            if len(members) == 1:
                raise
        half = len(members) // 2
        self.batching = Batching(min(self.batching.tokens, half * width), self.batching.step)
        parts = (members[:half], members[half:])
        return [result for part in parts for result in self._run(network, inputs, part, width)]
