"""How a recipe names a corpus."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta

from esc_cli.engine.settings import Strict

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


class CorpusSpec(Strict, kw_only=True, frozen=True):
    """A source of labelled targets."""

    path: str | None = None
    source: Literal["corpus", "examples", "definitions", "glosses", "unlabelled", "wic"] = "corpus"
    gold: str | None = None
    """The answers, where they are not beside the corpus under the usual name."""
    standoff: str | None = None
    """Senses for some words of a raw text: a file of the data, or one that comes with esc."""
    inventory: str | None = None
    share: Positive = 1.0
    """The part of it that each epoch draws afresh."""
    weight: Positive | None = None
    """Of each of its own labels in a shortlist's loss. If unset: 1, or less for frequent senses."""
    counts: bool = True
    """Whether its labels are counted for the frequency prior."""
    hold_out_every: Count | None = None
    """Every nth text is left out of training. A development corpus is just those texts."""
    shots: Count | None = None
    """At most this many instances of a sense."""
    limit: Count | None = None
    """At most this many instances in all, of ambiguous words, the same in every run."""
    find_targets: bool = False
    """Also find targets among the words that it leaves unmarked, for a teacher to label."""
    words: Count | None = None
    """Of an unlabelled text, only so many: the passages that show the most different words."""
    parser: str | None = None
    """The spaCy pipeline that labels an unlabelled text for the finder."""
