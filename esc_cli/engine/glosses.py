"""The text by which a model knows a sense."""

from __future__ import annotations

from esc_cli.inventory.base import Sense


def paper_gloss(sense: Sense) -> str:
    """The definition as the ESCHER paper writes it: capitalised, with a period added."""
    text = sense.gloss if sense.paper_gloss is None else sense.paper_gloss
    return text.capitalize() + "."


def hinted_gloss(sense: Sense) -> str:
    """The definition after two other words for the sense, or else its hypernym."""
    hints = [word for word in sense.synonyms if word.lower() != sense.lemma][:2]
    if not hints and sense.hypernym:
        hints = [sense.hypernym]
    return _headed(hints, sense.gloss)


def entry_gloss(sense: Sense) -> str:
    """The definition as a dictionary entry, the same for all words of a synset."""
    return _headed(list(sense.synonyms[:4] or [sense.lemma]), sense.gloss)


def _headed(words: list[str], gloss: str) -> str:
    return f"{', '.join(words).replace('_', ' ')}: {gloss}" if words else gloss
