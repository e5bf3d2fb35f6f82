"""Counts as one self-contained page of bar charts, where each bar opens example lines."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from html import escape
from pathlib import Path

from esc_cli.corpus.comparison import MOST_GROUPS_IN_FULL, Comparison, Figures, Section
from esc_cli.corpus.count_tables import frequency, summary
from esc_cli.corpus.counts import Item
from esc_cli.formats.page import frame

EXAMPLES = 8
_COLOURS = 6
_TEMPLATE = Path(__file__).with_name("count_page.html")
_SEARCH = """<search><input type="search" id="query" aria-label="Search" autocomplete="off"
placeholder="Word, sense or definition (press /)"><output id="tally" for="query"></output></search>
"""


class CountPage:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._counts = comparison, comparison.counts
        groups = enumerate(self._counts.groups)
        self._colours = {group: f"g{place % _COLOURS}" for place, group in groups}
        self._panels = itertools.count()

    def pieces(self, sections: list[Section], cut: str) -> Iterator[str]:
        """`cut` says what was left out, if anything."""
        before, after = frame(_TEMPLATE)
        yield f"{before}{self._header(cut)}{_SEARCH}<main>\n"
        yield from map(self._section, sections)
        yield f"</main>\n{after}"

    def _header(self, cut: str) -> str:
        counts = self._counts
        title = f"{counts.level.capitalize()} frequencies" + f" by {counts.by}" * bool(counts.by)
        if self._comparison.of_words:
            title = f"Words whose senses differ most by {counts.by}"
        scale = "per million words" if counts.running_text else "relative to the group's size"
        notes = [
            "; ".join(filter(None, [summary(counts), cut])) + ".",
            f"Bars show frequency {scale}. Click one, or press Enter on it, to read its lines.",
        ]
        listed = counts.groups if counts.by and len(counts.groups) <= MOST_GROUPS_IN_FULL else []
        legend = "".join(
            f'<li class="{self._colours[group]}">{escape(group.name)} <small>'
            f"{counts.size(group):,} {'words' if counts.running_text else 'targets'}</small></li>"
            for group in listed
        )
        paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f"<header><h1>{escape(title)}</h1>{paragraphs}<ul>{legend}</ul></header>\n"

    def _section(self, section: Section) -> str:
        heading = ""
        if section.difference:
            heading = (
                f"<h2><span>{escape(section.title)}</span> <small>{section.difference}</small></h2>"
            )
        rows = [(item, list(self._comparison.figures(item))) for item in section.items]
        longest = max((self._rate(one) for _, figures in rows for one in figures), default=0)
        articles = "".join(self._row(item, figures, longest) for item, figures in rows)
        return f"<section>{heading}\n{articles}</section>\n"

    def _row(self, item: Item, figures: list[Figures], longest: float) -> str:
        label = escape(item.name)
        if item.entry and item.gloss:
            names = " · ".join(filter(None, (item.name, item.entry.nltk, item.entry.supersense)))
            word = "" if self._comparison.of_words else f"<b>{escape(item.word)}</b> "
            label = f"{word}{escape(item.gloss)} <small>{escape(names)}</small>"
        bars, panels = [], []
        for one in figures:
            state = "disabled"
            if one.cell.count:
                panel = f"p{next(self._panels)}"
                state = f'aria-expanded="false" aria-controls="{panel}"'
                panels.append(self._lines(one, panel))
            bars.append(self._bar(one, state, self._rate(one) / longest if longest else 0))
        chart = f'<div class="bars">{"".join(bars)}</div>'
        return f"<article><div>{label}</div>{chart}\n{''.join(panels)}</article>\n"

    def _bar(self, one: Figures, state: str, size: float) -> str:
        name = f"{escape(one.group.name)} " if self._counts.by else ""
        count = f"<b>{one.cell.count:,}</b>" if one.cell.count else "0"
        if one.cell.count and one.per_million:
            count += f" <small>{frequency(one.per_million)}/M</small>"
        return (
            f'<button class="{self._colours[one.group]}" {state}>{name}{count}'
            f'<i style="--size: {size:.1%}"></i></button>'
        )

    def _lines(self, one: Figures, panel: str) -> str:
        examples, cell = one.cell.examples or [], one.cell
        facts = [f"{len(examples)} of {cell.count:,} {'line' if cell.count == 1 else 'lines'}"]
        if self._counts.running_text:
            facts.append(f"in {cell.documents:,} of {one.group.documents:,} documents")
        if one.keyness:
            facts.append(f"log-likelihood {one.keyness.log_likelihood:,.1f}")
            facts.append(f"log ratio {one.keyness.log_ratio:+.1f}")
        lines = "".join(
            f"<p>{escape(line.left)}<b>{escape(line.word)}</b>{escape(line.right)} "
            f"<cite>{escape(line.file)}</cite></p>"
            for line in examples
        )
        opening = f'<div class="lines {self._colours[one.group]}" id="{panel}" hidden>'
        return f"{opening}<small>{' · '.join(facts)}</small>{lines}</div>\n"

    def _rate(self, one: Figures) -> float:
        return one.cell.count / max(1, self._counts.size(one.group))
