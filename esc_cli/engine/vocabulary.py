"""Words to token ids, and the special tokens that frame a model's input."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from tokenizers import Tokenizer

from esc_cli.engine.spelling import tidied

Ids = tuple[int, ...]

_MAX_WORD_TOKENS = 24


class Vocabulary:
    """A tokenizer that reads all text as text: a literal `[SEP]` is no control token."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.word = functools.lru_cache(maxsize=30_000)(self._tidied)
        self.untidied = functools.lru_cache(maxsize=30_000)(self._word)
        self.piece = functools.lru_cache(maxsize=30_000)(self._piece)

        single = self._tokenizer.encode("a")
        self.before, self.after = _specials(single.ids, single.sequence_ids)
        pair = self._tokenizer.encode("a", "a")
        self.pair_before, self.between, self.pair_after = _specials(pair.ids, pair.sequence_ids)
        self.second_type: int = pair.type_ids[pair.sequence_ids.index(1)]
        masks = map(self._tokenizer.token_to_id, ("[MASK]", "<mask>"))
        self.mask: int | None = next((mask for mask in masks if mask is not None), None)

    def text(self, text: str) -> Ids:
        """The ids of `text` as it would be read after a space."""
        return tuple(self._tokenizer.encode(" " + text, add_special_tokens=False).ids)

    def marker(self, text: str) -> Ids:
        """A marker is one token if the vocabulary has it, and plain text if not."""
        token = self._tokenizer.token_to_id(text)
        return self.text(text) if token is None else (token,)

    def single(self, ids: Sequence[int]) -> list[int]:
        """`ids` as a whole input."""
        return [*self.before, *ids, *self.after]

    def _tidied(self, word: str) -> Ids:
        return self._word(tidied(word))

    def _word(self, word: str) -> Ids:
        return self._piece(" " + " ".join(word.split()))

    def _piece(self, text: str) -> Ids:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids[:_MAX_WORD_TOKENS]
        return tuple(ids) or self.text("-")  # A target needs a token, whatever its characters.


def _specials(ids: list[int], sequences: list[int | None]) -> list[Ids]:
    """The runs of special tokens before, between and after the sequences."""
    runs: list[list[int]] = [[]]
    for token, sequence in zip(ids, sequences, strict=True):
        if sequence is None:
            runs[-1].append(token)
        elif len(runs) == sequence + 1:
            runs.append([])
    return [tuple(run) for run in runs]
