"""Words as they are typed or typeset, in the spelling that dictionaries and taggers know."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence

from esc_cli.inventory.base import PARTS_OF_SPEECH, VERB
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.morphology import base_forms

_PLAIN = str.maketrans(
    dict.fromkeys("’‘´ʼ′", "'")
    | {"“": '"', "”": '"', "‐": "-", "‑": "-", "\u00ad": ""}
    | {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
)
_BROKEN = re.compile(r"([-‐\u00ad])\s+")
_EMPHASIS = re.compile(r"[_*]+")

_WITHOUT_APOSTROPHE = re.compile(
    r"""(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need|ai|ca|wo)(nt)
    | (i)(m) | (i|you|we|they|could|would|should)(ve) | (you|they)(re)
    | (that|what|there|here|he|she)(s)""",
    re.VERBOSE,
)
_RUN_TOGETHER = {
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "got to",
    "hafta": "have to",
    "outta": "out of",
    "gimme": "give me",
    "lemme": "let me",
}
# After these, `cant` and `wont` are the noun or the adjective.
_BEFORE_NOUN = frozenset(
    "a the such its his her my your our their of in is are was were am be been 's".split()
)


@functools.lru_cache(maxsize=40_000)
def usage(form: str) -> dict[str, int]:
    """The parts of speech that a lower-case form can have, and WordNet's count of each."""
    found: dict[str, int] = {}
    for pos in PARTS_OF_SPEECH:
        for base in base_forms(form, pos):
            if (count := wordnet().frequency(base, pos)) is not None:
                found[pos] = max(count, found.get(pos, 0))
    return found


def frequency(form: str) -> int | None:
    """In its commonest part of speech; None if WordNet lacks the form."""
    return max(usage(form).values(), default=None)


def is_word(form: str) -> bool:
    return frequency(form) is not None


def plain(word: str) -> str:
    """With typewriter quotes and hyphens, no ligatures, and whole if a line end broke it."""
    if word.isalpha() and word.isascii():
        return word
    if "\n" in word or " " in word or "\r" in word:
        word = _mended(word)
    if "`" in word and word.strip("`"):
        word = word.replace("`", "'")
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_PLAIN) or word


def _mended(word: str) -> str:
    """A hyphen at a line end stays where the word is spelled with it, or is no word without."""
    parts = _BROKEN.split(word)
    if len(parts) == 1 or not parts[-1]:
        return word
    whole = parts[0]
    for hyphen, rest in zip(parts[1::2], parts[2::2], strict=True):
        left, right = (part.lower().translate(_PLAIN) for part in (whole, rest))
        last, first = left.rpartition("-")[2], right.partition("-")[0]
        compound = is_word(f"{left}-{right}") or rest[:1].isupper() != whole[-1:].isupper()
        compound = compound or (not is_word(last + first) and is_word(last) and is_word(first))
        whole += "-" * (compound and hyphen != "\u00ad") + rest
    return whole


@functools.lru_cache(maxsize=30_000)
def as_read(word: str) -> str:
    """For a model, which has ways of its own with punctuation."""
    if not any(map(str.isalpha, word)):
        return word
    parts = _standard(word)
    return word if len(parts) > 1 and is_word(word.lower()) else " ".join(parts)


def standard(words: list[str]) -> list[tuple[str, ...]]:
    """Each word as it stands in edited prose: mostly itself, but `gonna` is two words, and a mark
    of emphasis is none."""
    spelled = list(map(_standard, words))
    for index, parts in enumerate(spelled) if _any_informal(spelled) else ():
        if len(parts) > 1 and parts[1] == "n't" and index and is_word(words[index].lower()):
            if "".join(spelled[index - 1][-1:]).lower() in _BEFORE_NOUN:
                spelled[index] = (words[index],)
        elif parts == ("'",) and index and _drops_g(words[index - 1].lower()):
            spelled[index - 1], spelled[index] = (words[index - 1] + "g",), ()
    return spelled


def _any_informal(spelled: list[tuple[str, ...]]) -> bool:
    return set(map(len, spelled)) != {1} or ("'",) in spelled


def spelled_out(words: list[str]) -> tuple[list[str], Sequence[int]]:
    """The words of edited prose, and which of them stands for each of `words`."""
    if not _any_informal(each := standard(words)):
        return words, range(len(words))
    spelled: list[str] = []
    places = []
    for word, parts in zip(words, each, strict=True):
        places.append(len(spelled) + main_part(parts) if parts else max(0, len(spelled) - 1))
        spelled += parts if len(parts) != 1 else [word]
    return spelled or words[:1], places


def main_part(parts: tuple[str, ...]) -> int:
    """Of a contraction, the verb."""
    return int(len(parts) > 1 and parts[1].startswith("'"))


def _drops_g(form: str) -> bool:
    """`login` does not, as that verb doubles its consonant."""
    if len(form) < 4 or not form.endswith("in") or is_word(form):
        return False
    return is_word(form + "g") and not wordnet().irregular(f"{form[:-2]}{form[-3]}ing", VERB)


@functools.lru_cache(maxsize=30_000)
def _standard(word: str) -> tuple[str, ...]:
    if _EMPHASIS.fullmatch(word):
        return ()
    word = plain(word)
    form = word.lower()
    if form in _RUN_TOGETHER:
        return tuple(_RUN_TOGETHER[form].split())
    if word[1:].islower() and (parts := _WITHOUT_APOSTROPHE.fullmatch(form)):
        stem, clitic = filter(None, parts.groups())
        return word[: len(stem)], "n't" if clitic == "nt" else f"'{clitic}"
    if word.islower() and _drops_g(form):
        return (word + "g",)
    return (word,)
