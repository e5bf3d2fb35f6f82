"""Recipe files: TOML that says what to train, on what, and how."""

from __future__ import annotations

import functools
import operator
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from esc_cli.engine.settings import Card, Precision, Strict
from esc_cli.errors import EscError, InputError
from esc_cli.io.source import Source

from .data.spec import CorpusSpec, Count, Share
from .tasks import TASKS
from .tasks.base import Training

RECIPES = Path(__file__).with_name("recipes")

_ALSO_BUNDLED = ("dev", "precision", "checks")


class BundleStage(Strict, kw_only=True, frozen=True, tag_field="kind", tag="bundle"):
    """An ESCHER and a shortlist in one folder, calibrated together."""

    escher: str
    shortlist: str | Annotated[tuple[str, ...], Meta(min_length=1)]
    """Several, of which each was trained on from another, are averaged into one."""
    shipped: str | None = None
    """The model that will be the shipped one, if its shortlist is to run beside this one's."""
    name: str | None = None
    """For its card, in place of the recipe's."""
    finder: tuple[CorpusSpec, ...] = ()
    """Train heads that find targets on these. Without them, the shipped model finds targets."""
    dev: tuple[CorpusSpec, ...] = ()
    threshold: Share = field(default=0.8, name="doubt")
    candidates: Annotated[int, Meta(ge=2)] = field(default=4, name="rivals")
    checks: Count = 200
    precision: Precision = "auto"


Stage = Training | BundleStage
ANY_STAGE: Any = functools.reduce(operator.or_, TASKS, BundleStage)
"""The type by which `kind` picks a stage's settings."""


class Recipe(Strict, kw_only=True, frozen=True):
    card: Card = Card()
    stages: Annotated[dict[str, Any], Meta(min_length=1)]
    """Each is a `Stage`."""


def read_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Read a file, or a recipe that comes with esc. An override is `stage.key=value`."""
    values = read_toml(name, RECIPES)
    stages = convert(values.get("stages", {}), dict[str, dict[str, Any]], name)
    for override in overrides:
        _override(stages, override)
    for title in stages:
        stage = stages[title] = convert(stages[title], ANY_STAGE, f"{name}, stage {title}")
        problem = stage.problem() if isinstance(stage, Training) else None
        if not re.fullmatch(r"\w[\w.+-]*", title) or title in ("model", "cache"):
            problem = "needs a name that can be a folder's, other than `model` and `cache`"
        if problem:
            raise InputError(name, None, f"stage {title} {problem}")
    recipe: Recipe = convert(values | {"stages": stages}, Recipe, name)
    return recipe


def read_toml(name: str, ours: Path) -> dict[str, Any]:
    """The file `name`, or else the one of that name in our own folder."""
    path = Path(name) if Path(name).is_file() else ours / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(file.stem for file in ours.glob("*.toml")))
        raise EscError(f"{name} is neither a file nor one of esc's own: {known}")
    try:
        return tomllib.loads("".join(Source(path).text()))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(name, int(line[1]) if line else None, str(error)) from None


def convert(values: object, kind: Any, place: str) -> Any:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise InputError(place, None, str(error)) from None


def _override(stages: dict[str, Any], override: str) -> None:
    """A key without a stage applies to all training stages."""
    dotted, equals, text = override.partition("=")
    if not equals:
        raise EscError(f"--set takes KEY=VALUE, not {override}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    keys = dotted.strip().split(".")
    chosen = [
        stage
        for stage in stages.values()
        if stage.get("kind") != "bundle" or keys[0] in _ALSO_BUNDLED
    ]
    if keys == ["encoder"]:
        chosen = [stage for stage in chosen if "start" not in stage]
    if len(keys) > 1 and keys[0] in stages:
        chosen = [stages[keys.pop(0)]]
    for table in chosen:
        try:
            for key in keys[:-1]:
                table = table[int(key)] if isinstance(table, list) else table.setdefault(key, {})
            table[keys[-1]] = value
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EscError(f"--set {dotted}: the recipe has no such place") from None
