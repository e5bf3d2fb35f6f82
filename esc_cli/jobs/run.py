"""A whole run of `esc annotate`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from esc_cli.annotator import Annotator
from esc_cli.errors import EscError, InputError
from esc_cli.formats.keys import KeyWriter
from esc_cli.io.atomic import refuse_overwriting
from esc_cli.jobs.plan import Work, corpus_files, plan
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.streams import annotate_into
from esc_cli.jobs.tally import Tally

Report = Callable[[str], None]


class Outcome(NamedTuple):
    """What became of one file of a folder job."""

    fresh: bool
    error: str | None = None


@contextmanager
def counting(bar: bool) -> Iterator[Tally]:
    if not bar:
        yield Tally()
        return
    from tqdm import tqdm

    with tqdm(unit=" targets", unit_scale=True, leave=False, delay=0.5) as progress:
        yield Tally(on_progress=progress.update)


def where(annotator: Annotator) -> str:
    return f"{annotator.engine.decider.mode} on {annotator.engine.device}"


def run_streams(spec: Spec, inputs: Sequence[str], output: str, keys: str | None, bar: bool) -> str:
    """Annotate into one output, and return the closing line."""
    paths = [str(path) for path, _ in corpus_files(inputs)]
    outputs = [(output, spec.writer())] + ([(keys, KeyWriter())] if keys else [])
    refuse_overwriting([*paths, *spec.dictionaries], [path for path, _ in outputs])
    annotator = spec.annotator()
    with counting(bar) as tally:
        try:
            annotate_into(annotator, spec.reader().read(paths), outputs, tally)
        except BrokenPipeError:
            if files := [path for path, _ in outputs if path != "-"]:
                raise EscError(f"the pipe closed early, so {files[0]} was not written") from None
            raise
    return tally.summary(where(annotator))


def share_of(spec: Spec, inputs: Sequence[str], output: Path, shard: tuple[int, int]) -> list[Work]:
    """Shard i of N has every Nth file, from the ith."""
    works = plan(inputs, output, spec.format)
    sources = [str(work.source) for work in works]
    refuse_overwriting([*sources, *spec.dictionaries], [str(output / work.name) for work in works])
    return works[shard[0] - 1 :: shard[1]]


def attempt(annotate: Callable[[], bool]) -> Outcome:
    """One bad file must not stop the others."""
    try:
        return Outcome(annotate())
    except InputError as error:
        return Outcome(False, str(error))


def run_folder(spec: Spec, works: Sequence[Work], output: Path, bar: bool, report: Report) -> None:
    from esc_cli.jobs.folder import Folder

    folder = Folder(output, spec)
    with counting(bar) as tally:
        outcomes = (attempt(partial(folder.annotate, work, tally)) for work in works)
        conclude(outcomes, lambda: tally.summary(where(folder.annotator)), report)


def conclude(outcomes: Iterable[Outcome], summary: Callable[[], str], report: Report) -> None:
    """Report each failure as it comes, and fail at the end if there was one."""
    written = earlier = failed = 0
    for outcome in outcomes:
        if outcome.error:
            report(f"Error: {outcome.error}")
        failed += bool(outcome.error)
        written += outcome.fresh
        earlier += not outcome.fresh and not outcome.error
    report(f"{summary()}; files: {written:,} written, {earlier:,} done before")
    if failed:
        raise EscError(f"{failed:,} of {failed + written + earlier:,} files failed")
