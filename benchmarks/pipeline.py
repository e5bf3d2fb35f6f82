"""All but the model: start-up, the speed of reading and writing, and growth with the corpus."""

from __future__ import annotations

import re
import sys
import tempfile
from pathlib import Path

import click
from common import ESC, data_option, measure, natural_text, sentences_of

from esc_cli.formats.fields import tabulated

# `esc annotate` as it is, but each network call returns noise at once. The noise leaves the
# shortlist in doubt more often than the real network does, so ESCHER's encoding is not spared.
_WITHOUT_MODEL = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
from esc_cli import cli
from esc_cli.engine.session import Session
noise = np.random.default_rng(0).normal(size=(4096, 386)).astype(np.float32)
noise = {True: noise, False: noise[:, :384].copy()}
load = Session.__init__
def remember(self, path, cuda=None):
    load(self, path, cuda)
    self.noise = noise["escher" in path.name]
def answer(self, batch):
    return self.noise[: batch.ids.size].reshape(*batch.ids.shape, -1)
Session.__init__, Session.__call__ = remember, answer
cli.main()
"""


def corpora(source: Path, copies: int) -> dict[str, tuple[str, int]]:
    """Each kind of input, and how many targets or words it has."""
    sentences = sentences_of(source)
    body = "".join(
        re.findall(r"<sentence.*?</sentence>\n", source.read_text(encoding="utf-8"), re.S)
    )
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
@click.option("--copies", default=3, show_default=True, help="Of ALL in the smaller corpus.")
@click.option("--with-model", is_flag=True, help="Run the real networks, which takes much longer.")
def main(data: Path, copies: int, with_model: bool) -> None:
    """Measure on one thread."""
    print(f"esc --help: {min(measure([*ESC, '--help']).seconds for _ in range(5)):.2f} s")
    sentence = [*ESC, "annotate", "-q", "-f", "table"], "She sat on the bank.\n"
    print(f"one sentence from stdin: {min(measure(*sentence).seconds for _ in range(5)):.2f} s\n")
    program = ESC if with_model else [sys.executable, "-c", _WITHOUT_MODEL]
    rows = [["input", "mode", "targets or words", "seconds", "a second", "peak MB"]]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "corpus")
        for size in (copies, 10 * copies):
            for name, (content, count) in corpora(data / "eval/ALL.data.xml", size).items():
                path.write_text(content, encoding="utf-8")
                for mode in ("fast", "balanced"):
                    options = [
                        "-q",
                        "--mode",
                        mode,
                        "--device=cpu",
                        "--threads=1",
                        "-o",
                        f"{path}.key",
                    ]
                    run = measure([*program, "annotate", str(path), *options])
                    figures = (count, run.seconds, count / run.seconds, run.megabytes)
                    rows.append([name, mode, *(f"{figure:,.0f}" for figure in figures)])
    print(tabulated(rows, markdown=True))


if __name__ == "__main__":
    main()
