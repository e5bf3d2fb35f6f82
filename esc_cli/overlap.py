"""How many sentences data sets share, which shows a test set's leak into training."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable

from esc_cli.document import Sentence
from esc_cli.formats.reading import Input, Reader
from esc_cli.formats.wic import read_pairs
from esc_cli.inventory.base import Inventory
from esc_cli.io.source import Source

EXAMPLES = "examples"


def sentence_key(words: Iterable[str]) -> bytes:
    """The same however a sentence is tokenised, capitalised or punctuated."""
    return hashlib.blake2b(
        re.sub(r"[\W_]", "", "".join(words)).lower().encode(), digest_size=8
    ).digest()


def overlap(these: set[bytes], those: set[bytes]) -> float:
    """The share of `these` that are among `those`."""
    return len(these & those) / (len(these) or 1)


def sentences_of(name: str, inventory: Inventory, encoding: str = "utf-8") -> set[bytes]:
    """Of a corpus, a file of WiC pairs, or the word `examples` for the inventory's."""
    if name == EXAMPLES:
        senses = (sense for word in list(inventory.words()) for sense in inventory.lookup(*word))
        return {sentence_key([example]) for sense in senses for example in sense.examples}
    source = Source(name, encoding)
    if re.match(r"\[\s*\{|[^\t\n]+\t[^\t\n]+\t\d+-\d+\t", source.head()):
        return {
            sentence_key(use.words)
            for pair in read_pairs(source)
            for use in (pair.first, pair.second)
        }
    items = Reader().items(Input(name), source)
    return {sentence_key(item.words) for item in items if isinstance(item, Sentence)}
