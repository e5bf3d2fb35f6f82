"""Options that `esc train` and `esc experiment` share."""

from pathlib import Path

import click

output = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder. A stopped run goes on when it is given again.",
)
data = click.option(
    "--data",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder from which the corpora are named. [default: .]",
)
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="[STAGE.]KEY=VALUE",
    help="Change a value of the recipe.",
)
encoder = click.option(
    "--encoder", metavar="MODEL", help="A Hugging Face encoder, in place of the recipe's."
)
