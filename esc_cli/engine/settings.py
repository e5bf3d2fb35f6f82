"""The contents of a model folder's `esc.json`."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct, field

FORMAT = 2

Mode = Literal["fast", "balanced", "full"]
Precision = Literal["auto", "int8", "float32"]


class Strict(Struct, kw_only=True, forbid_unknown_fields=True, frozen=True):
    """A misspelled key is an error."""


class Encoding(Strict, kw_only=True, frozen=True, tag_field="kind"):
    """How text becomes a network's input, and which of its states are read."""

    spelling: Literal["tidied", "natural"] = "tidied"
    """`tidied` puts a space before every word, and `natural` only where a writer would."""
    layers: tuple[int, ...] = ()
    """These layers' states are read side by side, each normalised. If none: the last, as it is."""
    passage_words: int = 0
    """Neighbouring sentences are read together, up to this many words."""

    @property
    def kind(self) -> str:
        """`escher` or `shortlist`, which is also the network's name in a folder."""
        return str(self.__struct_config__.tag)

    def graphs(self) -> dict[str, int | None]:
        """The names of the network's graphs, and the layer at which each stops if not the last."""
        return {self.kind: None}


class EscherEncoding(Encoding, kw_only=True, frozen=True, tag="escher"):
    """A context and definitions in one input. The defaults are the paper's."""

    glosses: Literal["paper", "hinted", "headed"] = "paper"
    """The definition alone; after two synonyms; or after the lemma and two synonyms."""
    markers: tuple[str, str] = ("<classify>", "</classify>")
    max_length: int = 512
    context_words: int | None = None
    """On each side of the target."""
    gloss_tokens: int | None = None
    glosses_per_input: int | None = None
    cosine: float = 0.0
    """Weight of the cosine between the target's mean state and a definition's and, if that is
    `headed`, also its lemma's."""


class ShortlistEncoding(Encoding, kw_only=True, frozen=True, tag="shortlist"):
    """A bi-encoder's passages and definitions, each in an input of its own."""

    max_length: int = 128
    glosses: Literal["whole", "headed"] = "whole"
    """A definition is the mean of all its input, or its head words' mean beside its text's."""
    gloss_tokens: int = 32
    """Of a definition. If it is `headed`, they are words."""
    scale: float = 20.0
    """A logit is the cosine times this."""
    markers: tuple[str, str] | None = None
    """If set, each target is marked in its own pass and is the mean of the whole sentence."""
    exit_layer: int | None = None
    """In `fast`, a passage leaves the encoder after this layer."""

    def __post_init__(self) -> None:
        if self.exit_layer and self.layers:
            raise ValueError("choose `layers` or `exit_layer`")

    def graphs(self) -> dict[str, int | None]:
        return super().graphs() | ({"exit": self.exit_layer} if self.exit_layer else {})


class Weights(Strict, kw_only=True, frozen=True):
    """A sense's logit is the weighted sum of these features."""

    shortlist: float = 0.0
    escher: float = 0.0
    prior: float = 0.0
    case: float = 0.0
    """The penalty where the word's capital, or lack of one, does not fit the sense."""
    shipped: float = 0.0
    """The shipped model's shortlist, which is run beside the folder's own if this is not 0."""


class Fit(Strict, kw_only=True, frozen=True):
    """The log odds that any candidate is right are the weighted sum of these features."""

    bias: float = 0.0
    best: float = 0.0
    """The shortlist's highest logit."""
    size: float = 0.0
    """The log of the number of candidates."""
    bar: float = 0.0
    """How high a sense must score for this target, if the shortlist has learned that."""
    headword: float = 0.0
    """For a word that the model does not know: the logit of the word itself as a definition."""


class Calibration(Strict, kw_only=True, frozen=True):
    """Weights for each network alone, and for both together."""

    shortlist: Weights = Weights(shortlist=1.0)
    exit: Weights | None = None
    """For the shortlist's early exit, if they differ."""
    escher: Weights = Weights(escher=1.0)
    both: Weights = Weights(shortlist=0.4, escher=1.0)
    fit: dict[str, Fit] = field(default_factory=dict)
    """For the `shortlist`, and for its `exit`."""


class Base(Strict, kw_only=True, frozen=True):
    """A pretrained encoder that a network uses unchanged, and that its folder leaves out."""

    name: str
    """A Hugging Face id, or a folder."""
    sha256: dict[str, str]
    """Of each file that is needed."""


class NetworkSettings(Strict, kw_only=True, frozen=True):
    """A network of the folder."""

    source: str
    """The pretrained encoder that it began as."""
    config: dict[str, Any]
    """That encoder's Hugging Face configuration, from which training can rebuild it."""
    encoding: EscherEncoding | ShortlistEncoding
    base: Base | None = None
    """If set, the folder holds only adapters, and the graphs are built on first use."""
    tokenizer: str = "tokenizer.json"
    precision: Precision = "auto"
    """What the export was asked for."""
    cpu: Literal["int8", "float32"] = "float32"
    cuda: Literal["float16", "float32"] = "float16"
    agreement: dict[str, float] = field(default_factory=dict)
    """For each graph, the share of the export's checks on which it chose as torch did."""


class Card(Strict, kw_only=True, frozen=True):
    """What a model is and where it comes from."""

    name: str = "unnamed"
    licence: str = "not stated"
    training_data: tuple[str, ...] = ()


class Settings(Strict, kw_only=True, frozen=True):
    """All of `esc.json`."""

    format: int = FORMAT
    card: Card = Card()
    networks: dict[str, NetworkSettings] = field(default_factory=dict)
    """By kind."""
    known: Calibration = Calibration()
    """For senses of an inventory that the model was trained on."""
    unknown: Calibration = Calibration()
    """For senses that it knows by their definitions alone."""
    threshold: float = field(default=0.8, name="doubt")
    """In `balanced`, ESCHER reranks the targets whose best probability is under this."""
    candidates: int = field(default=4, name="rivals")
    """And it reads at most this many of their candidates."""
    wic_threshold: float | None = None
    checksums: dict[str, str] = field(default_factory=dict)
    """XXH3 of the folder's other files."""

    @property
    def uses_shipped(self) -> bool:
        return bool(self.known.shortlist.shipped or self.unknown.shortlist.shipped)
