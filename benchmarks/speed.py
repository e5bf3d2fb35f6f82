"""The speed of esc's modes beside the reference method and three baselines, in one run."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import click
from bart_stand_in import STAND_IN
from common import data_option, measure, sentences_of
from systems import SYSTEMS, escher_inputs, questions

from esc_cli.formats.fields import tabulated

SLOW = ("reference", "BART-large in esc", "GlossBERT-shaped", "esc full")

_MATRIX = """
import sys, time, torch
device = sys.argv[1]
torch.set_num_threads(int(sys.argv[2]))
size, kind = (2048, torch.float32) if device == "cpu" else (8192, torch.float16)
a = torch.randn(size, size, device=device, dtype=kind)
times = []
for _ in range(6):
    start = time.perf_counter()
    (a @ a)[0, 0].item()
    times.append(time.perf_counter() - start)
print(2 * size**3 / min(times))
"""


def sample_weight(corpus: Path, every: int) -> float:
    """The reference's tokens for each target in the sample, over those in the whole corpus."""
    from transformers import AutoTokenizer

    tokenizer, whole = AutoTokenizer.from_pretrained(STAND_IN), sentences_of(corpus)
    inputs = (
        escher_inputs(tokenizer, questions(part)) for part in (whole[every // 2 :: every], whole)
    )
    sample, everything = (sum(map(len, rows)) / len(rows) for rows in inputs)
    return sample / everything


@click.command()
@data_option
@click.argument("bart", type=click.Path(exists=True, file_okay=False), default=".")
@click.option("--without", multiple=True, type=click.Choice(list(SYSTEMS)[1:]))
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@click.option("--threads", default=1, show_default=True)
@click.option(
    "--every", type=int, help="Slow systems read every Nth sentence. [default: 50, or 1 on CUDA]"
)
@click.option(
    "--json",
    "record",
    type=click.Path(path_type=Path),
    help="Also write the figures here, for plot.py.",
)
def main(
    data: Path,
    bart: str,
    without: tuple[str, ...],
    device: str,
    threads: int,
    every: int | None,
    record: Path | None,
) -> None:
    """Time all systems on ALL. BART is the model folder that bart_stand_in.py wrote."""
    corpus, every = data / "eval/ALL.data.xml", every or (50 if device == "cpu" else 1)
    rate = float(measure([sys.executable, "-c", _MATRIX, device, str(threads)]).output)
    weight = sample_weight(corpus, every)
    rows = [
        [
            "system",
            "targets",
            "targets/s",
            "x reference",
            "peak MB",
            "start-up s",
            "padding",
            "of matrix rate",
        ]
    ]
    speeds: dict[str, float] = {}
    for name in (name for name in SYSTEMS if name not in without):
        step = every if name in SLOW else max(1, every // 10) if name == "esc large" else 1
        arguments = [name, corpus, step, device, threads, bart, time.time()]
        run = measure(
            [sys.executable, str(Path(__file__).with_name("systems.py")), *map(str, arguments)]
        )
        found = json.loads(run.output)
        speeds[name] = found["targets"] / found["seconds"] * (weight if name in SLOW else 1)
        rows.append(
            [
                name,
                f"{found['targets']:,}",
                f"{speeds[name]:,.1f}",
                f"{speeds[name] / speeds['reference']:,.1f}",
                f"{run.megabytes:,.0f}",
                f"{found['start_up']:.1f}",
                f"{found['padding'] / (found['padding'] + found['tokens'] or 1):.0%}",
                f"{found['operations'] / found['seconds'] / rate:.0%}",
            ]
        )
    print(tabulated(rows, markdown=True))
    print(
        f"\n{device}, {threads} threads; matrix rate {rate / 1e9:,.0f} GFLOP/s; "
        f"sampled speeds scaled by {weight:.2f}"
    )
    if record:
        record.write_text(json.dumps(speeds, indent=2))


if __name__ == "__main__":
    main()
