"""`esc count`"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from esc_cli.commands import corpus_options

if TYPE_CHECKING:
    from esc_cli.corpus.counts import Level

_FORMATS = ("table", "tsv", "json", "html")
_TOP_IN_A_TERMINAL, _TOP_ON_A_PAGE = 20, 200


@click.command()
@click.option(
    "--level",
    type=click.Choice(["sense", "synset", "supersense", "lemma"], case_sensitive=False),
    default="sense",
    help="What to count. [default: sense]",
)
@click.option("--by", metavar="FIELD", help="Compare groups: file, folder, input, or any metadata.")
@click.option(
    "--top",
    type=click.IntRange(0),
    metavar="N",
    help="Only the first N items or words; 0 for all. [default: 20 in a terminal, 200 on a page]",
)
@corpus_options.shared(_FORMATS)
def command(
    level: Level,
    by: str | None,
    top: int | None,
    output: str,
    format: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Count senses in tagged text, and compare groups of texts.

    TAGGED is what esc annotate wrote: files, folders, or stdin (the default). With --by, the words
    whose senses differ most between the groups come first.
    """
    format = format or corpus_options.format_of(output, _FORMATS)

    from esc_cli.corpus import count_page, count_tables
    from esc_cli.corpus.comparison import Comparison
    from esc_cli.corpus.counts import Counts
    from esc_cli.formats.terminal import terminal_width

    if top is None and format == "html":
        top = _TOP_ON_A_PAGE
    elif top is None and format == "table" and output == "-" and sys.stdout.isatty():
        top = _TOP_IN_A_TERMINAL
    search, matches = corpus_options.begin_search(output=output, **settings)
    counts = Counts(search, level, by, count_page.EXAMPLES * (format == "html")).read(matches)
    comparison = Comparison(counts)
    for_reading = format in ("table", "html") and not search.filter.lemmas
    sections, cut = comparison.sections(top or None, differing=for_reading)
    if format == "table":
        pieces = count_tables.as_table(comparison, sections, terminal_width(output))
    elif format == "html":
        pieces = count_page.CountPage(comparison).pieces(sections, cut)
    else:
        write = count_tables.as_tsv if format == "tsv" else count_tables.as_json
        pieces = write(comparison, sections)
    corpus_options.write(pieces, output)
    summary = count_tables.summary(counts) + (f"; {cut} (--top 0 for all)" if cut else "")
    corpus_options.conclude(search, summary, quiet)
