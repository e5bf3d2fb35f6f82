"""The hits of `esc find`, written out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from html import escape

from esc_cli.corpus.search import Match, Search
from esc_cli.corpus.tagged import Line, Mark
from esc_cli.document import Sentence
from esc_cli.formats import formats, page
from esc_cli.formats.fields import printable
from esc_cli.formats.terminal import clipped, columns, fitted, padded, wrapped
from esc_cli.pipeline.given import look_up_given

_ALIGNED_TOGETHER = 500
"""Lines that share their columns' widths. No more are held in memory."""
_CONTEXT_COLUMNS = 50
_LEAST_CONTEXT_COLUMNS = 20
_WIDEST_WORD = 20
_WIDEST_FILE = 24


class Concordance:
    """`by_sense` is for hits that come sense by sense, and are quoted whole under its gloss."""

    def __init__(self, search: Search, width: int | None, by_sense: bool, show_fit: bool) -> None:
        self._search, self._width = search, width
        self._by_sense, self._show_fit = by_sense, show_fit

    def pieces(self, matches: Iterable[Match], format: str) -> Iterator[str]:
        """Nothing comes before the first hit, so that input which fails at once prints nothing."""
        found = (match for match in matches if match.hits)
        found_again = itertools.chain(list(itertools.islice(found, 1)), found)
        if format == "table":
            return self._quoted(found_again) if self._by_sense else self._in_context(found_again)
        return self._page(found_again) if format == "html" else self._written(found_again, format)

    def _written(self, matches: Iterable[Match], format: str) -> Iterator[str]:
        make = formats()[format].writer
        assert make
        writer = make()
        yield writer.begin()
        yield from (writer.sentence(self._sentence(match)) for match in matches)
        yield writer.end()

    def _page(self, matches: Iterable[Match]) -> Iterator[str]:
        writer, before = page.HtmlWriter(), None
        yield writer.begin()
        for match in matches:
            heading, source = escape(match.line.file), ""
            if self._by_sense:
                entry = self._search.entry(match.hits[0])
                source = f" <cite>{heading}</cite>"
                heading = f"{escape(entry.id)} <small>{escape(entry.gloss)}</small>"
            if heading != before:
                yield f"<h2>{heading}</h2>\n"
            yield f"<p>{page.marked_up(self._sentence(match))}{source}</p>\n"
            before = heading
        yield writer.end()

    def _sentence(self, match: Match) -> Sentence:
        sentence = match.line.sentence(match.hits)
        for target in sentence.targets:
            look_up_given(target, self._search.inventory)
        return sentence

    def _quoted(self, matches: Iterable[Match]) -> Iterator[str]:
        by_sense = itertools.groupby(matches, lambda match: self._search.entry(match.hits[0]))
        for entry, quotations in by_sense:
            lines = wrapped(printable(f"{entry.id} = {entry.gloss}"), self._width)
            for line, (mark,), _ in quotations:
                left, word, right = line.around(mark, len(line.text))
                text = printable(f"{left}[{word}]{right} ({line.file})")
                first, *others = wrapped(text, self._width, "    ")
                lines += [f"  - {first.lstrip()}", *others]
            yield "\n".join(lines) + "\n\n"

    def _in_context(self, matches: Iterable[Match]) -> Iterator[str]:
        """Key words in context, and below them the gloss of each sense that they have."""
        hits = ((match.line, mark) for match in matches for mark in match.hits)
        glosses: dict[str, str] = {}
        while batch := list(itertools.islice(hits, _ALIGNED_TOGETHER)):
            for _, mark in batch:
                if mark.sense and mark.sense not in glosses:
                    glosses[mark.sense] = self._search.entry(mark).gloss
            yield "".join(f"{line}\n" for line in self._aligned(batch))
        legend = [[sense, gloss] for sense, gloss in sorted(glosses.items()) if gloss]
        if legend:
            yield "".join(f"\n{line}" for line in fitted(legend, self._width)) + "\n"

    def _aligned(self, hits: list[tuple[Line, Mark]]) -> Iterator[str]:
        words = [clipped(printable(line.text[m.start : m.end]), _WIDEST_WORD) for line, m in hits]
        senses = [printable(mark.sense or "-") for _, mark in hits]
        files = [clipped(printable(line.file), _WIDEST_FILE, keep_end=True) for line, _ in hits]
        word_size, sense_size, file_size = (max(map(columns, c)) for c in (words, senses, files))
        reach, show_file = _CONTEXT_COLUMNS, True
        if self._width:
            room = self._width - word_size - sense_size - len("  " * 4 + "0.00")
            show_file = room - file_size - 2 >= 2 * _LEAST_CONTEXT_COLUMNS
            reach = max(2, (room - (file_size + 2) * show_file) // 2)
        for (line, mark), word, sense, file in zip(hits, words, senses, files, strict=True):
            left = printable(line.text[max(0, mark.start - 3 * reach) : mark.start])
            right = printable(line.text[mark.end : mark.end + 3 * reach])
            figure = mark.fit if self._show_fit else mark.confidence
            cells = [
                padded(clipped(left, reach, keep_end=True), reach, right=True),
                padded(word, word_size),
                padded(clipped(right, reach), reach),
                padded(sense, sense_size),
                "    " if figure is None else f"{figure:.2f}",
                file * show_file,
            ]
            text = "  ".join(cells).rstrip()
            yield clipped(text, self._width) if self._width else text
