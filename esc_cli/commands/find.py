"""`esc find`"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from esc_cli.commands import corpus_options

_FORMATS = ("table", "tsv", "jsonl", "html")
_N: dict[str, Any] = {"type": click.IntRange(1), "metavar": "N"}


@click.command()
@click.option("--best", **_N, help="For each sense, N short, whole and typical sentences.")
@click.option("--doubtful", **_N, help="The N least sure hits, which are worth checking.")
@click.option("--misfits", **_N, help="The N hits most likely to have a sense that is not listed.")
@corpus_options.shared(_FORMATS)
def command(
    best: int | None,
    doubtful: int | None,
    misfits: int | None,
    output: str,
    format: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Show the lines of a word, a sense or a concept in tagged text.

    TAGGED is what esc annotate wrote: files, folders, or stdin (the default).
    """
    if sum(map(bool, (best, doubtful, misfits))) > 1:
        raise click.UsageError("choose one of --best, --doubtful and --misfits")
    format = format or corpus_options.format_of(output, _FORMATS)

    from esc_cli.corpus import ranking
    from esc_cli.corpus.concordance import Concordance
    from esc_cli.corpus.search import Match
    from esc_cli.formats.terminal import terminal_width

    matches: Iterable[Match]
    search, matches = corpus_options.begin_search(output=output, **settings)
    if best:
        matches = ranking.best(matches, search, best)
    elif doubtful:
        matches = ranking.doubtful(matches, doubtful)
    elif misfits:
        matches = ranking.misfits(matches, misfits)
    concordance = Concordance(search, terminal_width(output), bool(best), bool(misfits))
    corpus_options.write(concordance.pieces(matches, format), output)
    summary = f"{search.hits:,} of {search.targets:,} targets match"
    if isinstance(matches, list):
        summary += f"; {len(matches):,} shown"
    corpus_options.conclude(search, summary, quiet)
