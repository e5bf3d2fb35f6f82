"""Rebuild `esc_cli/text/mostly_literal.txt` from SemCor.

Run: python -m esc_cli.training.literal_phrases semcor.data.xml > esc_cli/text/mostly_literal.txt
"""

from __future__ import annotations

import sys
from collections import Counter

from esc_cli.document import Sentence
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import NOUN, VERB, Inventory, normal_lemma
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.multiwords import Multiwords
from esc_cli.text.tagging import tag
from esc_cli.text.tokens import words_around

Entry = tuple[str, str]


def literal_phrases(sentences: list[Sentence], inventory: Inventory) -> list[Entry]:
    """The entries whose words the annotators more often tagged one by one than together."""
    multiwords = Multiwords(inventory)
    together: Counter[Entry] = Counter()
    apart: Counter[Entry] = Counter()
    # Some texts tag only verbs, and so say nothing about other phrases.
    whole = {one.document for one in sentences for target in one.targets if target.pos == NOUN}
    for sentence in sentences:
        text, spans = sentence.layout()
        marked = [
            (spans[target.first][0], spans[target.stop - 1][1]) for target in sentence.targets
        ]
        pieces, places = words_around(text, marked)
        words = [text[start:end] for start, end in pieces]
        tagged = {
            first: target for (first, _), target in zip(places, sentence.targets, strict=True)
        }
        forms, tags = [normal_lemma(word) for word in words], tag(words)
        for index in range(len(words)):
            found = multiwords.at(forms, tags, index)
            # Many compound nouns are younger than SemCor, which so could not tag them.
            if not found or found.particle or found.pos == NOUN:
                continue
            if found.pos != VERB and sentence.document not in whole:
                continue
            inside = [tagged[place].lemma for place in range(index, found.stop) if place in tagged]
            if found.lemma in inside:
                together[found.lemma, found.pos] += 1
            elif inside and not {"person", "group", "location"} & set(inside):
                apart[found.lemma, found.pos] += 1
    return sorted(entry for entry, count in apart.items() if count > together[entry] + 1)


def main() -> None:
    sentences = list(Reader(wordnet()).sentences(sys.argv[1]))
    print("# Written by training/literal_phrases.py from SemCor.")
    for lemma, pos in literal_phrases(sentences, wordnet()):
        print(lemma, pos)


if __name__ == "__main__":
    main()
