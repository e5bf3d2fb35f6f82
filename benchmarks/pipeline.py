"""All but the model: start-up, the speed of reading and writing, and growth with the corpus."""

from __future__ import annotations

import gzip
import re
import sys
import tempfile
from pathlib import Path

import click
from common import ESC, data_option, measure, natural_text, sentences_of

from esc_cli.formats.fields import tabulated

_SEMCOR = "train/semcor.data.xml.gz"
_SIZES = {"a tenth": (10, 1), "whole": (1, 1), "whole, four times": (1, 4)}
"""Every nth sentence, so many times. A word costs most when it is first seen."""

# `esc annotate` with a GPU's windows and batches, where each network call returns noise at once.
# Noise leaves the shortlist in doubt too often, so ESCHER gets at most a fiftieth of the
# questions. The shipped model gives it a hundredth.
_WITHOUT_MODEL = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
from esc_cli import annotator, cli
from esc_cli.engine import loading
from esc_cli.engine.decision import Decider
from esc_cli.engine.session import Session
cut = annotator.cut_windows
annotator.cut_windows = lambda items, _, passage: cut(
    items, annotator._GPU_WINDOW_WORDS, passage, annotator._GPU_GROWTH
)
loading._CPU_BATCHING = loading._CUDA_BATCHING
noise = np.random.default_rng(0).standard_normal((32_768, 384), np.float32)
def answer(self, batch):
    rows = noise[: len(batch.spans)]
    return {name: rows[:, 0] if name == "logits" else rows for name in self._outputs}
Session.__call__ = answer
doubted = Decider.doubted
def some(self, evidence, probabilities):
    return doubted(self, evidence, probabilities) & (evidence.ragged.rows % 50 == 0)
Decider.doubted = some
cli.main()
"""


def corpora(source: Path, every: int, copies: int) -> dict[str, tuple[str, int]]:
    """Each kind of input, of every nth sentence, and how many targets or words it has."""
    sentences = sentences_of(source)[::every]
    whole = gzip.decompress(source.read_bytes()).decode()
    body = "".join(re.findall(r"<sentence.*?</sentence>\n", whole, re.S)[::every])
    xml = "".join(body.replace(' id="', f' id="{copy}.') for copy in range(copies))
    text = " ".join(natural_text(sentences)[0].split())
    return {
        "XML, one <text>": (
            f"<corpus><text>{xml}</text></corpus>",
            copies * sum(len(s.targets) for s in sentences),
        ),
        "text, one line": (f"{text} " * copies, copies * sum(len(s.words) for s in sentences)),
    }


@click.command()
@data_option
@click.option("--with-model", is_flag=True, help="Run the real networks, which takes much longer.")
@click.option("--threads", default=1, show_default=True)
def main(data: Path, with_model: bool, threads: int) -> None:
    """Measure by the clock, with start-up."""
    print(f"esc --help: {min(measure([*ESC, '--help']).seconds for _ in range(5)):.2f} s")
    sentence = [*ESC, "annotate", "-q", "-f", "table"], "She sat on the bank.\n"
    print(f"one sentence from stdin: {min(measure(*sentence).seconds for _ in range(5)):.2f} s\n")
    program = ESC if with_model else [sys.executable, "-c", _WITHOUT_MODEL]
    rows = [["input", "mode", "corpus", "targets or words", "seconds", "a second", "peak MB"]]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "corpus")
        options = ["-q", "--device=cpu", f"--threads={threads}", "-o", f"{path}.key"]
        for size, shape in _SIZES.items():
            for name, (content, count) in corpora(data / _SEMCOR, *shape).items():
                path.write_text(content, encoding="utf-8")
                for mode in ("fast", "balanced"):
                    run = measure([*program, "annotate", str(path), "--mode", mode, *options])
                    figures = [f"{count:,}", f"{run.seconds:.1f}", f"{count / run.seconds:,.0f}"]
                    rows.append([name, mode, size, *figures, f"{run.megabytes:,.0f}"])
    print(tabulated([rows[0], *sorted(rows[1:], key=lambda row: row[:2])], markdown=True))


if __name__ == "__main__":
    main()
