"""Acronyms to which a text gives a meaning of its own."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from esc_cli.inventory.base import NOUN, Inventory


def redefined(sentences: Iterable[list[str]], inventory: Inventory) -> set[str]:
    """Those in brackets after a word that none of their senses mentions: `ultrasound (US)`."""
    words, found = list(itertools.chain.from_iterable(sentences)), set()
    for index in range(2, len(words) - 1) if "(" in words else ():
        before, opening, word, closing = words[index - 2 : index + 2]
        if opening == "(" and closing in ");," and word.removesuffix("s").isupper():
            senses = inventory.lookup(word.removesuffix("s").lower(), NOUN)
            entries = " ".join(" ".join([*sense.synonyms, sense.gloss]) for sense in senses)
            if before.lower().removesuffix("s") not in re.findall(
                r"([^\W_]+?)s?(?![^\W_])", entries.lower()
            ):
                found.add(word)
    return found
