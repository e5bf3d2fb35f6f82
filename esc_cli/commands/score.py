"""`esc score`"""

from __future__ import annotations

import json

import click

from esc_cli.commands import options


@click.command()
@click.argument("gold", type=options.input_file)
@click.argument("predictions", type=options.input_file, default="-")
@click.argument("other", metavar="[OTHER_PREDICTIONS]", type=options.input_file, required=False)
@click.option(
    "--corpus",
    type=options.input_file,
    help="The test corpus: adds F1 by test set and part of speech.",
)
@click.option(
    "--train",
    type=click.Path(dir_okay=False),
    help="The training corpus: adds F1 on frequent, rare and unseen senses.",
)
@click.option(
    "--coarse", type=options.input_file, help="Coarse labels of synsets or senses: adds coarse F1."
)
@click.option(
    "--errors",
    type=click.Path(dir_okay=False),
    help="Write the errors, with context and glosses, as TSV.",
)
@options.inventories
@options.encoding
@click.option("--decimals", type=click.IntRange(0, 6), default=1, show_default=True)
@options.as_json
@options.markdown
def command(
    gold: str,
    predictions: str,
    other: str | None,
    corpus: str | None,
    train: str | None,
    coarse: str | None,
    errors: str | None,
    inventory: str | None,
    add_senses: tuple[str, ...],
    inventory_encoding: str,
    encoding: str,
    decimals: int,
    as_json: bool,
    markdown: bool,
) -> None:
    """Score predictions against gold senses.

    Each is a key file, or an annotated corpus; - is stdin. Two systems are also compared.
    """
    files = (gold, predictions, other, corpus, train, coarse, inventory, *add_senses)
    inputs = [name for name in files if name]
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be stdin")
    if (train or errors) and not corpus:
        raise click.UsageError("--train and --errors need --corpus")
    if as_json and markdown:
        raise click.UsageError("choose --json or --markdown")

    from esc_cli.formats.tsv import rows
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.io.atomic import refuse_overwriting
    from esc_cli.io.sink import sink
    from esc_cli.scoring.evaluation import Evaluation
    from esc_cli.scoring.report import report

    refuse_overwriting(inputs, [errors] if errors else [])
    names = [predictions, other] if other else [predictions]
    senses = open_inventory(inventory, add_senses, inventory_encoding)
    evaluation = Evaluation(gold, names, senses, decimals, encoding)
    if corpus:
        evaluation.add_corpus(corpus)
    if train:
        evaluation.add_training(train)
    if coarse:
        evaluation.add_coarse(coarse)
    result = evaluation.result()
    if errors:
        with sink(errors) as file:
            file.write(rows(evaluation.errors()).encode())
    click.echo(json.dumps(result, indent=2) if as_json else report(result, decimals, markdown))
