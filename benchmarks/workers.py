"""One file of raw text on more and more cores: speed, memory and bytes. It needs idle cores."""

from __future__ import annotations

import gzip
import hashlib
import itertools
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from common import ESC, data_option, measure

from esc_cli.formats.fields import tabulated
from esc_cli.machine import cores


def write_text(data: Path, words: int, path: Path) -> int:
    """Lines from each of the texts in turn, until there are so many words; returns their number."""
    count = 0
    with ExitStack() as stack:
        names = sorted((data / "text").glob("*.txt.gz"))
        files = [stack.enter_context(gzip.open(name, "rt", encoding="utf-8")) for name in names]
        out = stack.enter_context(path.open("w", encoding="utf-8"))
        for line in itertools.chain.from_iterable(itertools.zip_longest(*files, fillvalue="")):
            if count >= words:
                break
            if line.strip():
                out.write(f"{line.strip()}\n\n")
                count += len(line.split())
    return count


def digest(folder: Path) -> str:
    [output] = folder.glob("text.*")
    with output.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


@click.command()
@data_option
@click.option("--words", "sizes", multiple=True, type=int, default=[1_000_000], show_default=True)
@click.option("--threads", multiple=True, type=int, help="[default: 1, 2, 4 and so on to all]")
@click.option("-f", "--format", default="xml", show_default=True)
@click.option("--resume", is_flag=True, help="Write to a folder; also kill a run and resume it.")
@click.option("--esc", "program", help="Another release's `esc`, to be timed in place of this one.")
@click.argument("options", nargs=-1)
def main(
    data: Path,
    sizes: list[int],
    threads: list[int],
    format: str,
    resume: bool,
    program: str | None,
    options: tuple[str, ...],
) -> None:
    """OPTIONS, after --, go to esc annotate. Memory is the peak of the largest process."""
    counts = threads or sorted({min(2**power, cores()) for power in range(12)})
    rows = [
        ["words", "workers", "seconds", "words a second", "times the first", "peak MB", "output"]
    ]
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            words = write_text(data, size, text := Path(scratch, "text.txt"))
            command = [*([program] if program else ESC), "annotate", str(text), "-q", *options]
            command += ["-f", format]
            seconds = []
            for count in counts:
                folder = Path(scratch, str(count))
                folder.mkdir()
                output = f"{folder}/" if resume else f"{folder}/text.{format}"
                run = measure([*command, "--threads", str(count), "-o", output])
                seconds.append(run.seconds)
                speed = [f"{run.seconds:.1f}", f"{words / run.seconds:,.0f}"]
                speed += [f"{seconds[0] / run.seconds:.2f}", f"{run.megabytes:,.0f}"]
                rows.append([f"{words:,}", str(count), *speed, digest(folder)])
            if resume:
                folder = Path(scratch, "killed")
                command += ["--threads", str(counts[-1]), "-o", f"{folder}/"]
                with suppress(subprocess.TimeoutExpired):
                    subprocess.run(command, timeout=seconds[-1] / 2, check=True)
                    raise click.ClickException("the run ended before it could be killed")
                run = measure(command)
                figures = [f"{run.seconds:.1f}", "", "", f"{run.megabytes:,.0f}", digest(folder)]
                rows.append([f"{words:,}", f"{counts[-1]}, resumed", *figures])
    print(tabulated(rows, markdown=True))


if __name__ == "__main__":
    main()
