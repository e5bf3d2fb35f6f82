"""The stage that finds what an input leaves open: its targets, or their lemmas and tags."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from esc_cli.document import Sentence
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Inventory
from esc_cli.pipeline.passages import Passage, passages
from esc_cli.pipeline.selection import Selection
from esc_cli.text.spelling import as_read, spelled_out

if TYPE_CHECKING:
    from esc_cli.engine.loading import Tagger
    from esc_cli.engine.settings import Mode
    from esc_cli.text.finder import Analyses, Finder

_AT_ONCE = 64
"""Passages, where no window says how many."""
_PASSAGE_WORDS = 100


class Find:
    """The `tagger`, by default the shipped one, loads with the first sentence that needs it."""

    def __init__(self, inventory: Inventory, tagger: Callable[[], Tagger] | None = None) -> None:
        self.inventory, self._tagger = inventory, tagger or shipped_tagger
        self.analyses: Analyses = "raw text"
        self.skips = True
        """Whether text with none of the selected lemmas is left unread, and so untagged."""

    @functools.cached_property
    def finder(self) -> Finder:
        from esc_cli.text.finder import Finder

        return Finder(self.inventory)

    def __call__(self, window: Sequence[Passage], selection: Selection | None = None) -> None:
        """The heads read standard spelling. A passage that has it keeps its words' states."""
        wanted = [
            passage
            for passage in window
            if any(self._is_open(sentence, selection) for sentence in passage.sentences)
        ]
        if not wanted:
            return
        from esc_cli.text.features import Words

        shortlist, heads = self._tagger()
        typed = [one.words for passage in wanted for one in passage.sentences]
        spelled, places = zip(*map(spelled_out, typed), strict=True)
        rest, read = iter(spelled), []
        for passage in wanted:
            own = list(itertools.islice(rest, len(passage.sentences)))
            same = own == [one.words for one in passage.sentences]
            read.append(passage.words if same else list(map(as_read, itertools.chain(*own))))
        outputs, each = shortlist.word_states(read)
        for passage, own, states in zip(wanted, read, each, strict=True):
            passage.states = states if own == passage.words else None
        words = Words(spelled)
        hidden = heads.read({**outputs, "features": words.features()}, words, map(len, read))
        if list(spelled) != typed:
            pairs = zip(words.starts, places, strict=False)
            hidden = hidden[[start + n for start, own in pairs for n in own]]
            words = Words(typed, like=words)
        self.finder([passage.sentences for passage in wanted], words, hidden, heads, self.analyses)

    def each(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        waiting = passages(sentences, _PASSAGE_WORDS)
        while window := list(itertools.islice(waiting, _AT_ONCE)):
            self(window)
            yield from (sentence for passage in window for sentence in passage.sentences)

    def _is_open(self, sentence: Sentence, selection: Selection | None) -> bool:
        if not (sentence.needs and sentence.words):
            return False
        if self.analyses == "all" or not all(one.lemma and one.pos for one in sentence.targets):
            return True
        if sentence.needs != "targets" or not (selection and selection.lemmas and self.skips):
            return sentence.needs == "targets"
        given = (one.lemma for one in sentence.analysis or ())
        return selection.has_any([*self.finder.lemmas_in(sentence.words), *given])


@functools.cache
def shipped_tagger(mode: Mode | None = None) -> Tagger:
    from esc_cli.engine.loading import Hardware, load_engine
    from esc_cli.engine.model import Model

    return load_engine(Model(), mode, Hardware("cpu", threads=1)).tagger()


def sentences_with_targets(path: str, inventory: Inventory) -> Iterator[Sentence]:
    """The sentences of a file in any input format, with the targets that `esc annotate` sees."""
    return Find(inventory).each(Reader().sentences(path))
