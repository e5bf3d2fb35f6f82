"""Export a full-size checkpoint laid out as that of ESCHER's authors, and measure the export."""

from __future__ import annotations

import sys
import types
from pathlib import Path

import click
from common import ESC, measure

STAND_IN = "facebook/bart-large-mnli"


def write_checkpoint(path: Path) -> None:
    """BART-large's shape and real pretrained weights, with a seeded, untrained span head."""
    import torch
    import transformers

    torch.manual_seed(0)
    model = transformers.BartForQuestionAnswering.from_pretrained(STAND_IN, num_labels=2)
    module = "pytorch_lightning.utilities.parsing"
    kind = type("AttributeDict", (dict,), {"__module__": module})
    for name in ("pytorch_lightning", "pytorch_lightning.utilities", module):
        sys.modules[name] = types.SimpleNamespace(AttributeDict=kind)
    weights = {f"qa_model.{name}": tensor for name, tensor in model.state_dict().items()}
    settings = kind(transformer_model="facebook/bart-large", squad_head=False, use_pmask=False)
    torch.save({"state_dict": weights, "hyper_parameters": settings}, path)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--precision", default="auto", show_default=True)
@click.option("--checks", default=200, show_default=True)
def main(folder: Path, precision: str, checks: int) -> None:
    """Write FOLDER/escher.ckpt, and export it to FOLDER/PRECISION."""
    checkpoint = folder / "escher.ckpt"
    if not checkpoint.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_checkpoint(checkpoint)
    options = ["--base", STAND_IN, "--precision", precision, "--checks", str(checks)]
    result = measure([*ESC, "export", str(checkpoint), "-o", str(folder / precision), *options])
    print(f"{result.seconds:.0f} s, {result.megabytes / 1000:.1f} GB at the peak")


if __name__ == "__main__":
    main()
