"""What the benchmarks share."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import click

from esc_cli.document import Sentence
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import sentences_with_targets

ESC = [sys.executable, "-m", "esc_cli"]

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default="../shared/data",
    help="The folder with train/ and eval/.",
)

_NO_SPACE_BEFORE = {*",.;:!?%)]}", "''", "'", "'s", "'re", "'ve", "'ll", "'d", "'m", "n't", "..."}
_NO_SPACE_AFTER = {*"([{$", "``", "`"}
_SPELLINGS = {"``": '"', "''": '"', "`": "'"}


def sentences_of(path: Path) -> list[Sentence]:
    return list(sentences_with_targets(str(path), wordnet()))


def natural_text(sentences: list[Sentence]) -> tuple[str, dict[tuple[int, int], str]]:
    """A corpus as prose, a paragraph for each text, and the id of the target at each span."""
    parts, size, targets = [], 0, {}
    document, quoted = None, False
    for sentence in sentences:
        ids = {target.first: target.id for target in sentence.targets}
        gap = " " if sentence.document == document else "\n\n"
        document, quoted = sentence.document, False
        for index, word in enumerate(sentence.words):
            word = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}.get(word, word)
            if word == '"':
                word, quoted = "''" if quoted else "``", not quoted
            gap = "" if index and word in _NO_SPACE_BEFORE else gap
            spelled = _SPELLINGS.get(word, word).replace("_", " ")
            size += len(gap)
            if index in ids:
                targets[size, size + len(spelled)] = ids[index]
            parts += [gap, spelled]
            size, gap = size + len(spelled), "" if word in _NO_SPACE_AFTER else " "
    return "".join(parts) + "\n", targets


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


# A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(f"\\n{time.perf_counter() - started}", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def measure(command: list[str], stdin: str = "") -> Measured:
    """Run a command, and take its wall time and peak memory."""
    launched = [sys.executable, "-c", _LAUNCHER, *command]
    run = subprocess.run(launched, input=stdin, stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    output, _, figures = run.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Measured(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output)
