"""The contents of a model folder's `esc.json`."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct, field

FORMAT = 1

Mode = Literal["fast", "balanced", "full"]


class Strict(Struct, kw_only=True, forbid_unknown_fields=True, frozen=True):
    """A misspelled key is an error."""


class EscherEncoding(Strict, kw_only=True, frozen=True):
    """How a context and definitions become one input. The defaults are the paper's."""

    glosses: Literal["paper", "hinted"] = "paper"
    markers: tuple[str, str] = ("<classify>", "</classify>")
    max_length: int = 512
    context_words: int | None = None
    """On each side of the target."""
    gloss_tokens: int | None = None
    glosses_per_input: int | None = None
    cosine: float = 0.0
    """Weight of the cosine between the target's and a definition's mean states."""


class ShortlistEncoding(Strict, kw_only=True, frozen=True):
    """How a bi-encoder reads a sentence and a definition."""

    max_length: int = 128
    gloss_tokens: int = 32
    scale: float = 20.0
    markers: tuple[str, str] | None = None
    """If set, each target is marked in its own pass and is the mean of the whole sentence."""
    passage_words: int = 0
    """Neighbouring sentences are read together, up to this many words."""


class Weights(Strict, kw_only=True, frozen=True):
    """A sense's logit is the weighted sum of these four."""

    shortlist: float = 0.0
    escher: float = 0.0
    prior: float = 0.0
    case: float = 0.0
    """The penalty where the word's capital, or lack of one, does not fit the sense."""


class Calibration(Strict, kw_only=True, frozen=True):
    """Weights for each model alone, and for both together."""

    shortlist: Weights = Weights(shortlist=1.0)
    escher: Weights = Weights(escher=1.0)
    both: Weights = Weights(shortlist=0.4, escher=1.0)


class Part(Strict, kw_only=True, frozen=True):
    """A network of the folder."""

    source: str
    """The pretrained encoder that it began as."""
    config: dict[str, Any]
    """That encoder's Hugging Face configuration, from which training can rebuild it."""
    cpu: Literal["int8", "float32"] = "float32"
    cuda: Literal["float16", "float32"] = "float16"
    agreement: dict[str, float] = field(default_factory=dict)
    """For each graph, the share of the export's checks on which it chose as torch did."""


class EscherPart(Part, kw_only=True, frozen=True):
    encoding: EscherEncoding


class ShortlistPart(Part, kw_only=True, frozen=True):
    encoding: ShortlistEncoding


class Card(Strict, kw_only=True, frozen=True):
    """What a model is and where it comes from."""

    name: str = "unnamed"
    licence: str = "not stated"
    training_data: tuple[str, ...] = ()


class Settings(Strict, kw_only=True, frozen=True):
    """All of `esc.json`."""

    format: int = FORMAT
    card: Card = Card()
    escher: EscherPart | None = None
    shortlist: ShortlistPart | None = None
    known: Calibration = Calibration()
    """For senses of an inventory that the model was trained on."""
    unknown: Calibration = Calibration()
    """For senses that it knows by their definitions alone."""
    doubt: float = 0.8
    """In `balanced`, ESCHER reads the targets of which the shortlist is less sure than this."""
    rivals: int = 4
    """And it reads at most this many of their candidates."""
    wic_threshold: float | None = None
