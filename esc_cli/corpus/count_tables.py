"""Counts as records for other programs, and as a table for a terminal."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any

from esc_cli.corpus.comparison import Comparison, Figures, Section, totals
from esc_cli.corpus.counts import Counts, Item
from esc_cli.formats import tsv
from esc_cli.formats.fields import Table, printable
from esc_cli.formats.terminal import clipped, fitted, needed_width

_MOST_GROUPS_ABREAST = 6
_WIDEST_GROUP = 40


def column_names(comparison: Comparison) -> list[str]:
    counts = comparison.counts
    names = [counts.level, "gloss", "count", "per_million", "documents"]
    if counts.by:
        names += ["log_likelihood", "log_ratio"]
    if counts.level == "sense":
        names += ["lemma", "pos"]
    if counts.level == "synset":
        names += ["words"]
    if comparison.of_words:
        names += ["share", "word_g2", "word_df"]
    return [f"by_{counts.by}" if counts.by in names else counts.by, *names] if counts.by else names


def records(
    comparison: Comparison, sections: list[Section], text: Callable[[str], str] = str
) -> Iterator[list[Any]]:
    """The values under `column_names`, for each item and group. `text` spells those of words."""
    counts = comparison.counts
    groups = {group: text(group.name) for group in counts.groups}
    for section in sections:
        test = section.difference
        in_group = totals(section) if test else {}
        for item in section.items:
            name, gloss, about = text(item.name), text(item.gloss), []
            if item.entry and counts.level == "sense":
                about = [text(item.entry.lemma), text(item.entry.pos)]
            elif item.entry:
                about = [text(", ".join(item.entry.synonyms or [item.entry.lemma]))]
            for group, cell, per_million, key in comparison.figures(item):
                documents = cell.documents if counts.running_text else None
                row = [name, gloss, cell.count, _rounded(per_million, 2), documents]
                if counts.by:
                    likelihood, ratio = key or (None, None)
                    row = [groups[group], *row, _rounded(likelihood, 3), _rounded(ratio, 3)]
                row += about
                if test:
                    share = cell.count / in_group[group] if in_group.get(group) else None
                    row += [_rounded(share, 3), _rounded(test.g2, 3), test.degrees_of_freedom]
                yield row


def as_tsv(comparison: Comparison, sections: list[Section]) -> Iterator[str]:
    """Only text is guarded against formulas, so that a negative number stays a number."""
    yield tsv.rows([column_names(comparison)])
    rows = records(comparison, sections, _cell)
    while batch := list(itertools.islice(rows, 1000)):
        cells = (["" if value is None else f"{value}" for value in row] for row in batch)
        yield "\n".join(map("\t".join, cells)) + "\n"


def _cell(text: str) -> str:
    return tsv.rows([[text]])[:-1] if '"' in text else tsv.as_text(printable(text))


def as_json(comparison: Comparison, sections: list[Section]) -> Iterator[str]:
    """One object, with a line for each row."""
    counts, names = comparison.counts, column_names(comparison)
    groups = [
        {"name": group.name if counts.by else None, "targets": group.targets}
        | ({"words": group.words, "documents": group.documents} if counts.running_text else {})
        for group in counts.groups
    ]
    head = {"level": counts.level, "by": counts.by, "groups": groups}
    yield json.dumps(head, ensure_ascii=False)[:-1] + ', "rows": ['
    for number, row in enumerate(records(comparison, sections)):
        record = dict(zip(names, row, strict=True))
        yield ",\n"[not number :] + json.dumps(record, ensure_ascii=False)
    yield "\n]}\n"


def as_table(comparison: Comparison, sections: list[Section], width: int | None) -> Iterator[str]:
    """Groups stand side by side where there is room for them, and otherwise one below another."""
    counts = comparison.counts
    abreast = bool(counts.by) and len(counts.groups) <= _MOST_GROUPS_ABREAST
    rows = _table(comparison, sections, abreast)
    if abreast and width and needed_width(rows) > width:
        rows = _table(comparison, sections, abreast=False)
    numbers = {n for n, name in enumerate(rows[0]) if n and name not in ("most in", counts.by)}
    yield "".join(f"{line}\n" for line in fitted(rows, width, numbers))


def _table(comparison: Comparison, sections: list[Section], abreast: bool) -> Table:
    counts = comparison.counts
    if abreast:
        header = [*(_group_name(group.name) for group in counts.groups), "most in", "LL", "ratio"]
    else:
        header = [counts.by] if counts.by else []
        header += ["count", "per million", "docs", *["LL", "ratio"] * bool(counts.by)]
    described = counts.level in ("sense", "synset")
    rows = [[counts.level, *header, "gloss" * described]]
    for section in sections:
        if section.difference:
            rows += [[""], [f"{section.title}: {section.difference}"]]
        for item in section.items:
            rows += [_abreast(comparison, item)] if abreast else _stacked(comparison, item)
    return rows


def summary(counts: Counts) -> str:
    """The closing line."""
    counted = counts.search.hits - counts.without_sense
    parts = [f"{counted:,} of {counts.search.targets:,} targets counted"]
    if counts.running_text:
        parts[0] += f", in {sum(group.words for group in counts.groups):,} words"
    if counts.without_sense:
        parts.append(f"{counts.without_sense:,} more have no sense")
    return "; ".join(parts)


def _abreast(comparison: Comparison, item: Item) -> list[str]:
    """One row, with each group's count and, in brackets, its frequency per million words."""
    cells = [
        f"{one.cell.count:,}"
        + (f" ({frequency(one.per_million)})" if one.cell.count and one.per_million else "")
        for one in comparison.figures(item)
    ]
    most = comparison.most_typical(item)
    key = [_group_name(most.group.name), *_statistics(most)] if most else ["", "", ""]
    return [item.name, *cells, *key, _gloss(comparison.counts, item)]


def _stacked(comparison: Comparison, item: Item) -> list[list[str]]:
    """A row for each group in which the item occurs."""
    counts, rows = comparison.counts, []
    name, gloss = item.name, _gloss(counts, item)
    for one in comparison.figures(item):
        if one.cell.count:
            row = [f"{one.cell.count:,}", frequency(one.per_million)]
            row.append(f"{one.cell.documents:,}" if counts.running_text else "")
            row = [_group_name(one.group.name), *row, *_statistics(one)] if counts.by else row
            rows.append([name, *row, gloss])
            name = gloss = ""
    return rows


def _gloss(counts: Counts, item: Item) -> str:
    return f"{item.word}: {item.gloss}" if counts.level == "synset" else item.gloss


def _group_name(name: str) -> str:
    return clipped(name, _WIDEST_GROUP, keep_end=True)


def _statistics(figures: Figures) -> list[str]:
    key = figures.keyness
    return [f"{key.log_likelihood:,.1f}", f"{key.log_ratio:+.1f}"] if key else ["", ""]


def frequency(per_million: float | None) -> str:
    if per_million is None:
        return ""
    return f"{per_million:,.0f}" if per_million >= 10 else f"{per_million:.2g}"


@functools.lru_cache(10_000)
def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits) + 0.0
