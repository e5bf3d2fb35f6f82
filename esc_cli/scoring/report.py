"""An evaluation's result as text or Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from esc_cli.formats.fields import Table, tabulated
from esc_cli.scoring.evaluation import Result

_GROUPS = {
    "by_test_set": "F1 by test set",
    "by_pos": "F1 by part of speech",
    "by_training": "F1 by what training saw",
}


def report(result: Result, decimals: int, markdown: bool) -> str:
    own = [result, *filter(None, [result.get("other")])]
    systems = [*own, *result.get("baselines", [])]
    blocks = [tabulated(table, markdown) for table in _tables(systems, decimals)]
    notes = [note for system in own for note in _notes(system)]
    if comparison := result.get("comparison"):
        low, high = (f"{end:+.{decimals}f}" for end in comparison["interval_95"])
        notes.append(
            f"F1 difference {comparison['f1_difference']:+.{decimals}f}, "
            f"95% interval {low} to {high}; "
            f"McNemar p = {comparison['mcnemar_p']:.3g} "
            f"({comparison['only_first_right']:,} against "
            f"{comparison['only_other_right']:,} instances)"
        )
    notes.append(f"signature: {result['signature']}")
    return "\n\n".join([*blocks, "\n".join(f"- {note}" if markdown else note for note in notes)])


def _tables(systems: list[Result], decimals: int) -> Iterator[Table]:
    def shown(figures: Result, name: str = "f1") -> str:
        return f"{figures[name]:.{decimals}f}" if figures["instances"] else "-"

    yield [["system", "P", "R", "F1", "answered"]] + [
        [
            one["name"],
            *(shown(one, name) for name in ("precision", "recall", "f1")),
            f"{one['answered']:,} of {one['instances']:,}",
        ]
        for one in systems
    ]
    for group, title in _GROUPS.items():
        if parts := systems[0].get(group):
            sizes = ["instances", *(f"{part['instances']:,}" for part in parts.values())]
            yield [[title, *parts], sizes] + [
                [one["name"], *map(shown, one[group].values())] for one in systems
            ]
    if "coarse" in systems[0]:
        rows = [["coarse labels", "F1", "instances", "Jaccard of errors", "errors"]]
        for one in systems:
            coarse = one["coarse"]
            jaccard = "-" if coarse["error_jaccard"] is None else f"{coarse['error_jaccard']:.3f}"
            rows.append(
                [
                    one["name"],
                    shown(coarse),
                    f"{coarse['instances']:,}",
                    jaccard,
                    f"{coarse['errors']:,}",
                ]
            )
        yield rows


def _notes(system: Result) -> Iterator[str]:
    for kind, meaning in (("unanswered", "unanswered"), ("unknown", "unknown to gold and ignored")):
        if count := system[kind]:
            examples = ", ".join(system[f"{kind}_examples"]) + ", ..." * (count > 3)
            yield f"{system['name']}: {count:,} {meaning}: {examples}"
