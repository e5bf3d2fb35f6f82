"""CLAWS5 tags by HanTa's trigram model.

HanTa's own search tries every tag after every state, and so took half of all time on raw text.
This one tries only the tags that a word can have.
"""

from __future__ import annotations

import functools
import math
from importlib.resources import files

from HanTa import HanoverTagger as hanta

_BEAM = 6.0
"""A path whose log probability is this far below the best one's is dropped."""

_State = tuple[int, int]
_Path = tuple[int, "_Path | None"]
"""A tag, and the tags before it."""


class Tagger:
    def __init__(self) -> None:
        # Given a bare name, HanTa would unpickle a file of that name in the working directory.
        self.model = hanta.HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))
        self._options = functools.lru_cache(maxsize=30_000)(self._find_options)

    def tags(self, words: list[str]) -> list[str]:
        following = self.model.LP_trans_word
        paths: dict[_State, tuple[float, _Path | None]] = {(hanta.EMPTY, hanta.START): (0.0, None)}
        floor = -_BEAM
        for index, word in enumerate(words):
            options = self._options(word, index > 0)
            earlier, paths, best = paths, {}, -math.inf
            for state, (before, path) in earlier.items():
                if before < floor:
                    continue
                transitions, last = following[state], state[1]
                for tag, emission in options:
                    score = before + transitions[tag] + emission
                    if score > best:
                        best = score
                    elif score < best - _BEAM:
                        continue
                    rival = paths.get((last, tag))
                    if rival is None or score > rival[0]:
                        paths[last, tag] = score, (tag, path)
            floor = best - _BEAM
        _, path = paths[max(paths, key=lambda state: paths[state][0] + following[state][hanta.END])]
        tags = []
        while path:
            tag, path = path
            tags.append(self.model.int2tag[tag])
        return tags[::-1]

    def _find_options(self, word: str, cased: bool) -> list[tuple[int, float]]:
        """A word's tags with their log likelihoods, best first; any tag, if it has none."""
        possible = self.model.LP_trans_word[hanta.EMPTY, hanta.START].keys() - {hanta.END}
        found = self.model._tag_word(word, casesensitive=cased, conditional=True)
        return [one for one in found if one[0] in possible] or [
            (tag, 0.0) for tag in sorted(possible)
        ]


@functools.cache
def tagger() -> Tagger:
    return Tagger()
