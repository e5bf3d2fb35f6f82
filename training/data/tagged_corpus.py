"""The finder's corpora: those marked with senses, and plain text that a parser labels."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from esc_cli.errors import EscError

from ..cache import ArrayCache
from .corpus import passages_of
from .parsed_text import from_parse
from .parsing import Parser
from .spec import CorpusSpec
from .tagged_text import Tagged, from_senses


def read_tagged(
    specs: Sequence[CorpusSpec],
    data: Path,
    dev: bool,
    passage_words: int,
    cache: Callable[[str], ArrayCache],
) -> list[list[Tagged]]:
    """A list for each passage, which is the same passage as in a corpus of labelled targets."""
    read: list[list[Tagged]] = []
    for spec in sorted(specs, key=lambda spec: spec.source != "corpus"):
        if spec.source != ("unlabelled" if spec.parser else "corpus") or not spec.path:
            raise EscError("`finder` takes corpora of senses, and unlabelled text with a `parser`")
        passages = passages_of(spec, data, dev, passage_words)
        groups = [[one for one in passage.sentences if one.words] for passage in passages]
        sentences = list(itertools.chain.from_iterable(groups))
        tagged: Iterator[Tagged] = from_senses(sentences)
        if spec.parser:
            seen = Counter(phrase for group in read for one in group for phrase in one.fixed)
            fixed = {phrase for phrase, count in seen.items() if count > 1}
            parses = Parser(spec.parser, cache(Path(spec.parser).name))(sentences)
            tagged = map(from_parse, sentences, parses, itertools.repeat(fixed))
        read += (list(itertools.islice(tagged, len(group))) for group in groups if group)
    return read
