"""Whether two systems really differ."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from esc_cli.formats.keys import Keys
from esc_cli.scoring.score import credit

RESAMPLES = 10_000
SEED = 12345


def mcnemar(gold: Keys, first: Keys, second: Keys) -> tuple[int, int, float]:
    """Where only the first does better, where only the second does, and the exact two-sided p."""
    pairs = [
        (credit(keys, first.get(name)), credit(keys, second.get(name)))
        for name, keys in gold.items()
    ]
    wins, losses = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
    total = wins + losses
    whole = math.lgamma(total + 1) - total * math.log(2)
    tail = sum(
        math.exp(whole - math.lgamma(count + 1) - math.lgamma(total - count + 1))
        for count in range(min(wins, losses) + 1)
    )
    return wins, losses, min(1.0, 2 * tail)


def bootstrap(gold: Keys, first: Keys, second: Keys) -> tuple[float, float]:
    """A 95% interval for the first's F1 less the second's, resampling instances in pairs."""
    kinds = Counter(
        (
            float(credit(keys, first.get(name))),
            name in first,
            float(credit(keys, second.get(name))),
            name in second,
        )
        for name, keys in gold.items()
    )
    # Instances with the same outcome are alike, so it is enough to draw how many there are of each.
    outcomes, counts = map(np.array, zip(*sorted(kinds.items()), strict=True))
    draws = np.random.default_rng(SEED).multinomial(len(gold), counts / len(gold), RESAMPLES)
    earned_first, answered_first, earned_second, answered_second = (draws @ outcomes).T
    gaps = 2 * (
        earned_first / (answered_first + len(gold)) - earned_second / (answered_second + len(gold))
    )
    low, high = np.quantile(gaps, [0.025, 0.975])
    return float(low), float(high)
