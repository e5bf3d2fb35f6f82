"""A whole run of `esc annotate`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from esc_cli.errors import EscError, visible
from esc_cli.formats.keys import KeyWriter
from esc_cli.formats.reading import Input
from esc_cli.io.atomic import refuse_overwriting
from esc_cli.io.sink import is_stream, sink
from esc_cli.jobs.output import Output
from esc_cli.jobs.plan import Work, corpus_files, divided, plan, shown_path
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.tally import Outcome, State, Tally
from esc_cli.pipeline.pool import Pool, windows

Report = Callable[[str], None]


@contextmanager
def counting(bar: bool) -> Iterator[Tally]:
    if not bar:
        yield Tally()
        return
    from tqdm import tqdm

    with tqdm(unit=" targets", unit_scale=True, leave=False, delay=0.5) as progress:
        yield Tally(on_progress=progress.update)


def where(pool: Pool) -> str:
    engine = pool.annotator.engine
    workers = f" in {pool.started} workers" * (pool.started > 1)
    return f"{engine.decider.mode} on {engine.device}{workers}"


def run_streams(
    spec: Spec, inputs: Sequence[str], output: str, keys: str | None, bar: bool, report: Report
) -> None:
    """All inputs into one output, and maybe a key file beside it."""
    others: list[Path] = []
    found = corpus_files(inputs, None, others.append, bool(spec.text_column))
    sources = [
        Input(str(path), f"d{number:03d}", shown_path(path, relative, inputs))
        for number, (path, relative) in enumerate(found)
    ]
    writers = {output: spec.writer()} | ({keys: KeyWriter()} if keys else {})
    refuse_overwriting(
        [*(source.path for source in sources), *spec.other_inputs], [output, *filter(None, [keys])]
    )
    _report_others(others, report)
    try:
        with spec.pool() as pool, counting(bar) as tally, ExitStack() as stack:
            corrections = spec.read_corrections(pool.annotator)
            outputs = [
                Output(writer, stack.enter_context(sink(path)), is_stream(path))
                for path, writer in writers.items()
            ]
            for window in pool.answer(windows(pool.annotator, spec.reader().read(sources))):
                if window.error:
                    raise window.error
                if corrections:
                    corrections.apply(window.items)
                for one in outputs:
                    one.write(window.items)
                tally.count(window.items)
            if corrections:
                corrections.conclude(report)
            for one in outputs:
                one.end()
    except BrokenPipeError:
        if files := [path for path in writers if not is_stream(path)]:
            raise EscError(f"the pipe closed early, so {files[0]} was not written") from None
        raise
    report(tally.summary(where(pool)))


def _report_others(others: list[Path], report: Report) -> None:
    if others:
        count = f"{len(others):,} files of other kinds, such as " * (len(others) > 1)
        report(visible(f"passing over {count}{others[0]}"))


def works_of(
    spec: Spec,
    inputs: Sequence[str],
    output: Path,
    shard: tuple[int, int],
    actors: int,
    report: Report,
) -> list[Work]:
    """Shard i of N has every Nth file or share of a file, from the ith."""
    others: list[Path] = []
    works = plan(inputs, output, spec.format, others.append, bool(spec.text_column))
    sources = [work.source.path for work in works]
    refuse_overwriting([*sources, *spec.other_inputs], [str(output / work.name) for work in works])
    _report_others(others, report)
    # Shards must agree on the shares, though each may have another number of actors.
    return divided(works, shard[1] if shard[1] > 1 else actors)[shard[0] - 1 :: shard[1]]


def run_folder(
    spec: Spec, works: Sequence[Work], output: Path, bar: bool, report: Report, whole: bool = True
) -> None:
    """`whole` is false for a shard."""
    from esc_cli.jobs.folder import Folder

    with (
        spec.pool() as pool,
        counting(bar) as tally,
        closing((folder := Folder(output, spec, pool)).annotate(works, tally)) as outcomes,
    ):
        states = conclude(outcomes, lambda: tally.summary(where(pool)), report)
    if folder.corrections and whole and states == {"written"}:
        folder.corrections.conclude(report)


def conclude(outcomes: Iterable[Outcome], summary: Callable[[], str], report: Report) -> set[State]:
    """Report each failure as it comes, and fail at the end if there was one."""
    states: dict[str, State] = {}
    for name, state, error in outcomes:
        if error and states.get(name) != "failed":
            report(visible(f"Error: {error}"))
        if states.get(name) not in ("failed", "written"):
            states[name] = state
    counts = Counter(states.values())
    files = f"{counts['written']:,} written, {counts['done before']:,} done before"
    if left := counts["left to other shards"]:
        files += f", {left:,} left to other shards"
    report(f"{summary()}; files: {files}")
    if failed := counts["failed"]:
        raise EscError(f"{failed:,} of {len(states):,} files failed")
    return set(counts)
