"""The lemmas that an inflected form may have, by WordNet's rules and exception lists."""

from __future__ import annotations

import functools

from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB
from esc_cli.inventory.wordnet import wordnet

CLITICS = {"'s": "be", "'m": "be", "'re": "be", "'ve": "have", "'d": "have"}
"""Their lemmas, where they are verbs."""

_ENDINGS = {
    NOUN: "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y",
    VERB: "s> ies>y es>e es> ed>e ed> ing>e ing>",
    ADJ: "er> est> er>e est>e",
    ADV: "",
}
_RULES = {pos: [rule.split(">") for rule in rules.split()] for pos, rules in _ENDINGS.items()}


@functools.lru_cache(maxsize=30_000)
def base_forms(form: str, pos: str) -> tuple[str, ...]:
    """The lower-case `form` itself, then what it may be inflected from. Not all are words."""
    regular = [
        form.removesuffix(ending) + base
        for ending, base in _RULES[pos]
        if form.endswith(ending) and len(form) > len(ending) + 1
        if not (ending == "s" and form.endswith("ss"))
    ]
    return tuple(dict.fromkeys([form, *(wordnet().irregular(form, pos) or regular)]))
