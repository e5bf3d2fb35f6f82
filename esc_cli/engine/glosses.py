"""The text by which a model knows a sense."""

from __future__ import annotations

from esc_cli.inventory.base import Sense
from esc_cli.text.tokens import split_words


def paper_gloss(sense: Sense) -> str:
    """The definition as the ESCHER paper writes it: capitalised, with a period added."""
    text = sense.gloss if sense.paper_gloss is None else sense.paper_gloss
    return text.capitalize() + "."


def hinted_gloss(sense: Sense) -> str:
    """The definition after two other words for the sense, or else its hypernym."""
    return _headed(_hints(sense), sense.gloss)


def headed_gloss(sense: Sense) -> str:
    """The lemma, those hints in brackets, and the definition."""
    hints = f" ({', '.join(_hints(sense))})" if _hints(sense) else ""
    return _headed([sense.lemma + hints], sense.gloss)


def entry_gloss(sense: Sense) -> str:
    """The definition as a dictionary entry, the same for all words of a synset."""
    return _headed(list(sense.synonyms[:4] or [sense.lemma]), sense.gloss)


def entry_words(sense: Sense, most: int) -> tuple[list[str], int]:
    """`The synonyms: definition`, with `most` words of the definition, and where its colon is."""
    head = [part for word in sense.synonyms[:3] or [sense.lemma] for part in (",", word)][1:]
    return ["The", *head, ":", *(split_words(sense.gloss)[:most] or ["-"])], len(head) + 1


def _hints(sense: Sense) -> list[str]:
    synonyms = [word for word in sense.synonyms if word.lower() != sense.lemma][:2]
    return synonyms or ([sense.hypernym] if sense.hypernym else [])


def _headed(words: list[str], gloss: str) -> str:
    return f"{', '.join(words).replace('_', ' ')}: {gloss}" if words else gloss
