"""Rebuild `esc_cli/text/mostly_literal.txt` from SemCor.

Run: python -m esc_cli.training.literal_phrases semcor.data.xml > esc_cli/text/mostly_literal.txt
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable

from esc_cli.inventory.base import NOUN, VERB, Inventory, normal_lemma
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.multiwords import Multiwords
from esc_cli.text.tagging import tag

from .data.semcor_text import NAME_LEMMAS, Tagged, tagged_sentences

Entry = tuple[str, str]


def literal_phrases(sentences: Iterable[Tagged], inventory: Inventory) -> list[Entry]:
    """The entries whose words the annotators more often tagged one by one than together."""
    multiwords = Multiwords(inventory)
    together: Counter[Entry] = Counter()
    apart: Counter[Entry] = Counter()
    for words, targets, whole in sentences:
        tagged = {first: target for first, _, target in targets}
        forms, tags = [normal_lemma(word) for word in words], tag(words)
        for index in range(len(words)):
            found = multiwords.at(forms, tags, index)
            # Many compound nouns are younger than SemCor, which so could not tag them.
            if not found or found.particle or found.pos == NOUN:
                continue
            if found.pos != VERB and not whole:
                continue
            inside = [tagged[place].lemma for place in range(index, found.stop) if place in tagged]
            if found.lemma in inside:
                together[found.lemma, found.pos] += 1
            elif inside and not NAME_LEMMAS.intersection(inside):
                apart[found.lemma, found.pos] += 1
    return sorted(entry for entry, count in apart.items() if count > together[entry] + 1)


def main() -> None:
    print("# Written by training/literal_phrases.py from SemCor.")
    for lemma, pos in literal_phrases(tagged_sentences(sys.argv[1]), wordnet()):
        print(lemma, pos)


if __name__ == "__main__":
    main()
