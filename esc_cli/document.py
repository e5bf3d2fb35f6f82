"""The stream that readers make, the annotator fills in and writers consume."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from esc_cli.inventory.base import Sense

NOT_IN_INVENTORY, NOT_SELECTED, LOW_CONFIDENCE = (
    "not in inventory",
    "not selected",
    "low confidence",
)
NO_LEMMA, NO_POS, UNKNOWN_POS = "no lemma", "no part of speech", "unknown part of speech "
REJECTED = "rejected"
"""A correction says that no sense is right."""
NOT_ENGLISH = "not English"


def is_reason(value: object) -> bool:
    """Whether this is one of the reasons for which esc skips a target."""
    return value in (
        NOT_IN_INVENTORY,
        NOT_SELECTED,
        LOW_CONFIDENCE,
        NO_LEMMA,
        NO_POS,
        REJECTED,
        NOT_ENGLISH,
    ) or (isinstance(value, str) and value.startswith(UNKNOWN_POS))


class Choice(NamedTuple):
    """A candidate sense and the probability that it is the right one."""

    sense: Sense
    confidence: float


class Analysis(NamedTuple):
    """What is known of a word. Any part may be empty."""

    lemma: str = ""
    pos: str = ""
    fine: str = ""
    """A tag of a finer set, such as Penn's."""
    relation: str = ""
    """The word's relation to its head."""


@dataclass(slots=True)
class Target:
    """A word to disambiguate. It ends with a `sense` or with a reason in `skipped`."""

    id: str
    lemma: str
    pos: str
    first: int
    """Index of its first word in `Sentence.words`."""
    stop: int
    """Index after its last word."""
    sense: str | None = None
    confidence: float | None = None
    skipped: str | None = None
    entry: Sense | None = None
    """The inventory's entry for `sense`."""
    ranking: tuple[Choice, ...] = ()
    """The best candidates, best first."""
    kept: bool = False
    """The input already had this sense."""
    line: int | None = None
    other_lemmas: tuple[str, ...] = ()
    """Lemmas that the word may also have, as `glasses` beside `glass`. The sense settles it."""
    proper: bool = False
    """The word is tagged as a proper noun."""
    found: bool = False
    """esc found this target; the input did not mark it."""
    numbered: bool = False
    """esc made the id, from the sentence's."""
    fit: float | None = None
    """The probability that one of the inventory's senses is right at all."""
    fields: dict[str, Any] | None = None
    """The user's own fields or attributes of this target."""
    detection: float = 1.0
    """If esc found it: the probability that it is a target, with this span, class and lemma."""


@dataclass(slots=True)
class Sentence:
    """Words, and the targets among them."""

    id: str
    words: list[str]
    targets: list[Target]
    document: str = ""
    text: str | None = None
    """The sentence as its source spells it; None if the source has only words."""
    spans: list[tuple[int, int]] | None = None
    """Where each word lies in `text`."""
    offset: int | None = None
    """Where `text` starts in a raw source, in characters."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Of the document, whose sentences share it. `file` names the source."""
    fields: dict[str, Any] = field(default_factory=dict)
    """The user's own fields, attributes or comments of this sentence alone."""
    starts_document: bool = False
    """True even where the document before has the same id."""
    starts_paragraph: bool = False
    analysis: list[Analysis] | None = None
    """Of each word, from the input or the finder."""
    needs: Literal["targets", "lemmas"] | None = None
    """What the input leaves to the finder: targets beside any given, or their lemmas and tags."""
    size: int = 0
    """About how many characters of input the sentence keeps in memory."""
    isolated: bool = False
    """The sentences beside it are no context for it, as in a list of examples."""
    id_prefix: str = ""
    """Sets the ids that esc makes apart from those of an earlier sentence with the same id."""
    source: object = field(default=None, repr=False)
    """The reader's own record, from which a writer of the same format keeps all it can."""

    def target_id(self, first: int) -> str:
        """The id that esc gives a target that starts at this word."""
        return f"{self.id_prefix}{'_'.join(self.id.split())}.t{first:03d}"

    def analysed(self) -> list[Analysis] | None:
        """The analysis, also where a reader has put off taking it from its source."""
        later = getattr(self.source, "analysis", None)
        return self.analysis or (later() if later else None)

    def layout(self) -> tuple[str, list[tuple[int, int]]]:
        """The text and the span of each word; without a text, words joined by spaces."""
        if self.text is None or self.spans is None:
            self.text, self.spans, start = " ".join(self.words), [], 0
            for word in self.words:
                self.spans.append((start, start + len(word)))
                start += len(word) + 1
        return self.text, self.spans

    def in_context(self, target: Target, reach: int) -> tuple[str, str, str]:
        """The text of `reach` words before the target, of the target, and of as many after."""
        text, spans = self.layout()
        start, end = spans[target.first][0], spans[target.stop - 1][1]
        left, right = max(0, target.first - reach), min(len(spans), target.stop + reach) - 1
        return text[spans[left][0] : start], text[start:end], text[end : spans[right][1]]


@dataclass(slots=True)
class Markup:
    """What lies between sentences, for a writer of the same format."""

    xml: str
    role: str = "body"
    """`open` ends with the root's start tag, and `close` is its end tag."""
    format: str = "xml"
    source: str | None = None
    """The file that an `open` tag is from."""


class Pause:
    """The input has nothing more for now, so what has come should be answered."""


Item = Sentence | Markup | Pause
