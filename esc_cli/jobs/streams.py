"""All inputs into one output, and maybe a key file beside it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from esc_cli.annotator import Annotator
from esc_cli.document import Item
from esc_cli.formats.base import Writer, render
from esc_cli.io.sink import is_stream, sink
from esc_cli.jobs.tally import Tally


def annotate_into(
    annotator: Annotator, items: Iterable[Item], outputs: Sequence[tuple[str, Writer]], tally: Tally
) -> None:
    with ExitStack() as stack:
        sinks = [stack.enter_context(sink(path)) for path, _ in outputs]
        # An opening waits for the first window, so that input which fails at once prints nothing.
        openings = [writer.begin().encode() for _, writer in outputs]
        for window in annotator.windows(items):
            for out, opening, (path, writer) in zip(sinks, openings, outputs, strict=True):
                out.write(opening + render(writer, window))
                if is_stream(path):
                    out.flush()
            openings = [b""] * len(outputs)
            tally.count(window)
        for out, opening, (_, writer) in zip(sinks, openings, outputs, strict=True):
            out.write(opening + writer.end().encode())
            out.flush()
