"""An experiment's results as the WiC and WSD transfer paper prints them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from statistics import fmean

from scipy.stats import ttest_ind

from esc_cli.formats.fields import Table

Results = Mapping[str, Sequence[Mapping[str, float]]]


def accuracy_table(results: Results) -> Table:
    """The mean over seeds, and how far above and below it they reach."""
    tests = list(next(iter(results.values()))[0])
    rows = [["train", *tests]]
    for mix, runs in results.items():
        columns = ([run[test] for run in runs] for test in tests)
        cells = (
            f"{fmean(c):.3f} +{max(c) - fmean(c):.3f} -{fmean(c) - min(c):.3f}" for c in columns
        )
        rows.append([mix, *cells])
    return rows


def t_test_table(results: Results, compare: Sequence[tuple[str, str]]) -> Table:
    """Welch's two-sided test."""
    rows = [["test set", "A", "B", "mean A", "mean B", "difference", "t", "p"]]
    for first, second in compare:
        for test in results[first][0]:
            ours, theirs = ([run[test] for run in results[mix]] for mix in (first, second))
            with warnings.catch_warnings(action="ignore"):  # Equal runs have no variance.
                t, p = ttest_ind(ours, theirs, equal_var=False)
            means = [
                f"{fmean(ours):.3f}",
                f"{fmean(theirs):.3f}",
                f"{fmean(ours) - fmean(theirs):+.3f}",
            ]
            rows.append(
                [
                    test,
                    first,
                    second,
                    *means,
                    *(["-", "-"] if p != p else [f"{t:+.2f}", f"{p:.3f}"]),
                ]
            )
    return rows
