"""A plot of F1 against speed."""

from __future__ import annotations

import json
from pathlib import Path

import click
from matplotlib.figure import Figure

PUBLISHED = {"reference": ("ESCHER, BART-large", 80.7), "GlossBERT-shaped": ("GlossBERT", 77.0)}


@click.command()
@click.argument("speeds", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--f1", "scores", type=(str, float), multiple=True, required=True, metavar="MODE F1")
def main(speeds: Path, output: Path, scores: tuple[tuple[str, float], ...]) -> None:
    """Draw SPEEDS, from speed.py --json, against the F1 that accuracy.py gave each mode."""
    speed = json.loads(speeds.read_text())
    groups = {
        "esc, measured F1": ("#2f6fb5", [(mode, speed[f"esc {mode}"], f1) for mode, f1 in scores]),
        "published F1, speed of a same-sized stand-in": (
            "white",
            [(label, speed[name], f1) for name, (label, f1) in PUBLISHED.items() if name in speed],
        ),
    }
    figure = Figure(figsize=(6.4, 3.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    for title, (colour, points) in groups.items():
        _, across, up = zip(*points, strict=True)
        axes.scatter(across, up, s=60, c=colour, edgecolors="#1d3f66", label=title)
        for label, x, y in points:
            axes.annotate(label, (x, y), xytext=(7, 4), textcoords="offset points")
    axes.set(xscale="log", xlabel="targets a second on one CPU core", ylabel="F1 on ALL")
    axes.margins(0.15, 0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False, fontsize=8)
    figure.savefig(output)


if __name__ == "__main__":
    main()
