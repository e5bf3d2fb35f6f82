"""Windows answered by several processes, and given back in their order."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from esc_cli.annotator import Annotator
from esc_cli.document import Item, Pause
from esc_cli.errors import InputError

if TYPE_CHECKING:
    from esc_cli.pipeline.worker import Worker

T = TypeVar("T")

_AHEAD = 4
"""So many windows for each worker may wait for an earlier one."""
_LOADING_SECONDS = 1.0
"""Workers that must load the model themselves are not worth starting for less work than this."""


@dataclass(eq=False)
class Window:
    items: list[Item]
    urgent: bool = False
    """The input has paused, so no answer may wait for more of it."""
    recorded: bool = False
    """`answers` is wanted even if this process answers the window."""
    answers: bytes | None = None
    """As `transfer` encodes them. If they are there from the start, no model runs."""
    error: InputError | None = None
    """Why the window has no answers."""


def windows(annotator: Annotator, items: Iterable[Item]) -> Iterator[Window]:
    paused = False

    def watched() -> Iterator[Item]:
        nonlocal paused
        for item in items:
            paused = isinstance(item, Pause)
            yield item

    return (Window(window, urgent=paused) for window in annotator.cut(watched()))


class Pool:
    """This process reads and writes, and up to `size` workers answer, each started when needed.

    Workers are forked, and share the loaded model, unless they are given `load` to make their own.
    This process answers the first window, so a short run starts none. It also answers any window
    that a worker fails at or dies on: the run goes on with fewer, or ends with the true error.
    """

    def __init__(
        self, annotator: Annotator, size: int = 1, load: Callable[[], Annotator] | None = None
    ) -> None:
        self.annotator = annotator
        self.started = 0
        self._size, self._load = size if size > 1 else 0, load
        self._workers: list[Worker] = []
        self._sent: dict[Worker, Window] = {}
        self._own_seconds = 0.0

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            worker.close()

    def answer(self, stream: Iterable[Window | T]) -> Iterator[Window | T]:
        """The stream in order, its windows answered. Anything else in it passes through."""
        waiting: deque[tuple[Window | T, bool]] = deque()
        entries = iter(stream)
        while True:
            try:
                entry = next(entries)
            except Exception as error:  # What was read before a fault comes out before it.
                yield from self._finished(waiting, 0)
                if isinstance(error, StopIteration):
                    return
                raise
            urgent = isinstance(entry, Window) and entry.urgent
            waiting.append((entry, isinstance(entry, Window) and self._begin(entry)))
            yield from self._finished(waiting, 0 if urgent else _AHEAD * len(self._workers))

    def _begin(self, window: Window) -> bool:
        """Hand a window to a worker, or else answer it here and return False."""
        if window.answers is not None:
            return True
        worker = None if window.urgent else self._free_worker()
        if worker is None:
            self._answer_here(window)
            return False
        self._sent[worker] = window
        worker.send(window.items)
        return True

    def _finished(self, waiting: deque[tuple[Window | T, bool]], keep: int) -> Iterator[Window | T]:
        """Those at the front that are answered, waiting for them until at most `keep` are left."""
        while waiting:
            entry, elsewhere = waiting[0]
            if elsewhere and isinstance(entry, Window):
                if entry in self._sent.values():
                    if len(waiting) <= keep:
                        return
                    self._collect(None)
                    continue
                self._take_answers(entry)
            yield waiting.popleft()[0]

    def _take_answers(self, window: Window) -> None:
        from esc_cli.pipeline import transfer

        if window.answers is None:
            self._answer_here(window)
        else:
            transfer.apply(window.answers, window.items)

    def _answer_here(self, window: Window) -> None:
        start = time.perf_counter()
        try:
            if window.recorded:
                from esc_cli.pipeline import transfer

                window.answers = transfer.answer(self.annotator, window.items)
            else:
                self.annotator.answer(window.items)
        except InputError as error:
            window.error = error
        self._own_seconds += time.perf_counter() - start

    def _free_worker(self) -> Worker | None:
        """Waits for a busy one, but not for one that is still loading."""
        if not self._size or self._own_seconds <= (_LOADING_SECONDS if self._load else 0):
            return None
        self._collect(0)
        while True:
            idle = (one for one in self._workers if one.ready and one not in self._sent)
            if worker := next(idle, None):
                return worker
            if len(self._workers) < self._size:
                self._start()
            elif self._sent:
                self._collect(None)
            else:
                return None

    def _start(self) -> None:
        from esc_cli.pipeline.worker import Worker

        try:
            self._workers.append(Worker(self._load or self.annotator))
            self.started += 1
        except OSError:  # The system allows no more processes.
            self._size = len(self._workers)

    def _collect(self, timeout: float | None) -> None:
        from esc_cli.pipeline.worker import with_news

        for worker in with_news(self._workers, timeout):
            answers = worker.receive()
            if window := self._sent.pop(worker, None):
                window.answers = answers
            if not worker.ready:
                self._workers.remove(worker)
                self._size -= 1
                worker.close()
