"""A window of words around a marked target."""

from __future__ import annotations

from esc_cli.engine.question import Question
from esc_cli.engine.vocabulary import Ids, Vocabulary


def marked_context(
    vocabulary: Vocabulary,
    question: Question,
    markers: tuple[str, str],
    room: int,
    reach: int | None = None,
    tidy: bool = True,
) -> tuple[list[int], int, int]:
    """At most `room` tokens and `reach` words a side, and where the target starts and stops."""
    words, first, stop = question[:3]
    opening, closing = map(vocabulary.marker, markers)
    reach = min(room, reach or room)

    def encode(part: list[str]) -> list[int]:
        return [token for word in part for token in word_ids(word)]

    def word_ids(word: str) -> Ids:
        # A marker made of plain text must not be forged by the corpus.
        if len(opening) > 1 and (markers[0] in word or markers[1] in word):
            for marker in markers:
                word = word.replace(marker, f"{marker[0]} {marker[1:]}")
        return vocabulary.word(word, tidy)

    room -= len(opening) + len(closing)
    target = encode(words[first : min(stop, first + room)])[: max(1, room // 2)]
    left = encode(words[max(0, first - reach) : first])
    right = encode(words[stop : stop + reach])
    room = max(0, room - len(target))
    keep = min(len(left), max(room // 2, room - len(right)))
    left, right = left[len(left) - keep :], right[: room - keep]
    start = len(left) + len(opening)
    return [*left, *opening, *target, *closing, *right], start, start + len(target)
