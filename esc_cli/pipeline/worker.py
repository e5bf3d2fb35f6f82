"""A process that answers one window at a time."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait

from esc_cli.annotator import Annotator
from esc_cli.document import Item
from esc_cli.pipeline import transfer


class Worker:
    """Forked with an annotator, or started afresh with a function that loads one."""

    def __init__(self, annotator: Annotator | Callable[[], Annotator]) -> None:
        self.ready = isinstance(annotator, Annotator)
        """It has its model, and is alive as far as is known."""
        context = multiprocessing.get_context("fork" if self.ready else "spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(  # type: ignore[attr-defined]
            target=_serve, args=(theirs, annotator), daemon=True
        )
        with theirs, _interrupts_held():
            self._process.start()

    def send(self, window: Sequence[Item]) -> None:
        packed = transfer.pack(window)
        with suppress(OSError):  # It has died, which `receive` will tell.
            self.pipe.send_bytes(packed)

    def receive(self) -> bytes | None:
        """The answers, or None if it failed, has died or has only finished loading."""
        try:
            message, self.ready = self.pipe.recv_bytes(), True
        except (EOFError, OSError):
            message, self.ready = b"", False
        return message or None

    def kill(self) -> None:
        """It holds nothing that could be lost."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._process.close()
        self.pipe.close()


def with_news(workers: Sequence[Worker], timeout: float | None) -> list[Worker]:
    readable = wait([worker.pipe for worker in workers], timeout) if workers else []
    return [worker for worker in workers if worker.pipe in readable]


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C reaches every process of a command, and a new worker is not yet ignoring it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, annotator: Annotator | Callable[[], Annotator]) -> None:
    """It reports no error: the parent answers that window itself, and meets the error there."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # Searching the parent's objects would copy the memory that is shared with it.
    gc.set_threshold(1_000_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(Exception):
        if not isinstance(annotator, Annotator):
            annotator = annotator()
            pipe.send_bytes(b"")
        while True:
            packed, answers = pipe.recv_bytes(), b""
            with suppress(Exception):
                answers = transfer.answer(annotator, transfer.unpack(packed))
            pipe.send_bytes(answers)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
