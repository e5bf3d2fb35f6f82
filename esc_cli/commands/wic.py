"""`esc wic`"""

from __future__ import annotations

import json
import os

import click

from esc_cli.commands import options
from esc_cli.errors import ModelError


@click.command()
@click.argument("pairs", default="-")
@click.argument("second", metavar="[SENTENCE]", required=False)
@click.option("--gold", type=options.input_file, help="The right answers: adds the accuracy.")
@click.option("--threshold", type=click.FloatRange(-1, 1), help="[default: the model's]")
@click.option(
    "--dev",
    nargs=2,
    type=options.input_file,
    metavar="PAIRS GOLD",
    help="Tune the threshold on these.",
)
@click.option("--store", is_flag=True, help="Write the threshold into the folder given by -m.")
@options.model
@options.device
@options.threads
@options.as_json
def command(
    pairs: str,
    second: str | None,
    gold: str | None,
    threshold: float | None,
    dev: tuple[str, str] | None,
    store: bool,
    model: str | None,
    device: str,
    threads: int | None,
    as_json: bool,
) -> None:
    """Say whether a word means the same in two sentences.

    PAIRS is a file of WiC, MCL-WiC or XL-LEXEME, or stdin. Or give two sentences, each with the
    word in brackets: esc wic "the river [bank]" "a [bank] loan"
    """
    if second is not None and gold:
        raise click.UsageError("--gold goes with a file of pairs")
    if dev and threshold is not None:
        raise click.UsageError("choose --dev or --threshold")
    if store and not (model and os.path.isdir(model) and (dev or threshold is not None)):
        raise click.UsageError("--store needs a folder for -m, and --dev or --threshold")

    from esc_cli import wic
    from esc_cli.engine.loading import Hardware, load_shortlist
    from esc_cli.engine.model import Model
    from esc_cli.formats.tsv import rows
    from esc_cli.formats.wic import marked_pair, read_pairs

    asked = read_pairs(pairs, gold) if second is None else [marked_pair(pairs, second)]
    opened = Model(model)
    shortlist = load_shortlist(opened, Hardware(device, threads))
    if dev:
        tuning = read_pairs(*dev)
        threshold = wic.best_threshold(
            wic.similarities(shortlist, tuning), [p.same for p in tuning]
        )
    threshold = opened.settings.wic_threshold if threshold is None else threshold
    if threshold is None:
        raise ModelError("this model has no threshold; give --dev PAIRS GOLD or --threshold")
    if store:
        opened.store(wic_threshold=threshold)

    cosines = wic.similarities(shortlist, asked)
    answers = [
        {
            "id": pair.id,
            "lemma": pair.lemma,
            "same": cosine >= threshold,
            "similarity": round(cosine, 3),
        }
        for pair, cosine in zip(asked, cosines.tolist(), strict=True)
    ]
    summary = {"pairs": len(asked), "threshold": round(threshold, 4)}
    if gold:
        summary["accuracy"] = round(
            100 * wic.accuracy(cosines, [p.same for p in asked], threshold), 1
        )
    if as_json:
        click.echo(json.dumps(summary | {"answers": answers}, indent=2, ensure_ascii=False))
        return
    for answer in answers:
        verdict = "same" if answer["same"] else "different"
        click.echo(
            f"{rows([[answer['id'], answer['lemma']]])[:-1]}\t{verdict}\t{answer['similarity']:.3f}"
        )
    options.note(", ".join(f"{name} {value}" for name, value in summary.items()))
