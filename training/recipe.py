"""Recipe files: TOML that says what to train, on what, and how."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from esc_cli.engine.settings import Card, EscherEncoding, ShortlistEncoding, Strict
from esc_cli.errors import EscError, InputError
from esc_cli.io.source import Source

RECIPES = Path(__file__).with_name("recipes")

_ALSO_BUNDLED = ("dev", "precision", "checks")

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


class CorpusSpec(Strict, kw_only=True, frozen=True):
    """A source of labelled targets."""

    path: str | None = None
    source: Literal["corpus", "examples", "definitions", "unlabelled", "wic"] = "corpus"
    gold: str | None = None
    """The answers, where they are not beside the corpus under the usual name."""
    inventory: str | None = None
    share: Positive = 1.0
    """The part of it that each epoch draws afresh."""
    counts: bool = True
    """Whether its labels are counted for the frequency prior."""
    hold_out_every: Count | None = None
    """Every nth text is left out of training. A development corpus is just those texts."""
    shots: Count | None = None
    """At most this many instances of a sense."""
    limit: Count | None = None
    """At most this many instances in all, of ambiguous words, the same in every run."""


class Training(Strict, kw_only=True, frozen=True, tag_field="kind"):
    """What all kinds of training stage share."""

    encoder: str | None = None
    start: str | None = None
    """Instead of `encoder`: an earlier stage, a checkpoint, a model folder or `shipped`."""
    corpora: tuple[CorpusSpec, ...] = ()
    dev: tuple[CorpusSpec, ...] = ()
    alternate: bool = False
    teacher: str | None = None
    teacher_weight: Share = 0.7
    seed: int = 1
    epochs: Positive = 1.0
    max_updates: Count | None = None
    batch_tokens: Count = 720
    accumulate: Count = 1
    optimizer: Literal["adamw", "radam"] = "adamw"
    learning_rate: Positive = 1.3e-4
    final_rate: Share = 0.0
    """The rate falls linearly to this share of itself; 1 keeps it constant."""
    warm_up: Annotated[float, Meta(ge=0)] = 40
    """In updates or, if under 1, as a share of the run."""
    weight_decay: float = 0.01
    clip: Positive = 1.0
    dropout: bool = False
    frozen_embeddings: bool = True
    frozen_layers: int = 0
    half_precision: bool = True
    """On CUDA only."""
    prior: float = 0.0
    """Weight of the frequency prior in the training logits."""
    validate_every: Count | None = None
    """In updates. If unset: at the end or, with `patience`, after each epoch."""
    patience: Count | None = None
    """Stop after this many validations without a better F1, and keep the best weights."""
    save_seconds: float = 240.0
    precision: Literal["auto", "int8", "float32"] = "auto"
    """Of the exported CPU graph."""
    checks: Count = 200
    """Targets on which the export is compared with torch."""


class EscherStage(Training, kw_only=True, frozen=True, tag="escher"):
    encoding: EscherEncoding = EscherEncoding()
    embeddings_from: str | None = None
    """Take this encoder's word embeddings, so that two networks store them once."""
    loss: Literal["positions", "candidates"] = "positions"
    rivals: Count | None = None
    """Wrong senses beside the right one; all of them if unset."""
    shortlist: str | None = None
    """Train on the targets that this shortlist doubts and the rivals that it names."""
    gloss_noise: float = 0.0
    """Mean number of unrelated definitions added."""
    bare_glosses: Share = 0.0
    """Share of inputs whose definitions come without synonyms, as in a plain dictionary."""
    thin_above: Count | None = None
    """Senses with more instances than this are drawn less often."""


class ShortlistStage(Training, kw_only=True, frozen=True, tag="shortlist"):
    encoding: ShortlistEncoding = ShortlistEncoding()
    dimensions: Count = 224
    head_rate: Positive = 3e-4
    sense_rate: Positive = 5e-3
    word_dropout: Share = 0.0
    definition_weight: float = 0.4
    """Weight of the loss that knows senses by their definitions alone."""
    sharpness: Positive = 1.0
    """Scales the logits in training. Below 1, senses are pushed further apart."""
    surroundings: bool = False
    """Also know a sense by the words of its entry, and by all that the inventory links to it."""


class SensesStage(ShortlistStage, kw_only=True, frozen=True, tag="senses"):
    """New sense vectors for a shortlist, whose encoder stays as it is."""

    batch_targets: Count = 384


class ContrastiveStage(Training, kw_only=True, frozen=True, tag="contrastive"):
    encoding: ShortlistEncoding = ShortlistEncoding(markers=("<t>", "</t>"), gloss_tokens=128)
    margin: Positive = 0.5
    batch_pairs: Count = 24


class BundleStage(Strict, kw_only=True, frozen=True, tag_field="kind", tag="bundle"):
    """An ESCHER and a shortlist in one folder, calibrated together."""

    escher: str
    shortlist: str | Annotated[tuple[str, ...], Meta(min_length=1)]
    """Several, of which each was trained on from another, are averaged into one."""
    dev: tuple[CorpusSpec, ...] = ()
    doubt: Share = 0.8
    rivals: Annotated[int, Meta(ge=2)] = 4
    checks: Count = 200
    precision: Literal["auto", "int8", "float32"] = "auto"


TrainingStage = EscherStage | ShortlistStage | SensesStage | ContrastiveStage
Stage = TrainingStage | BundleStage


class Recipe(Strict, kw_only=True, frozen=True):
    card: Card = Card()
    stages: Annotated[dict[str, Stage], Meta(min_length=1)]


def read_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Read a file, or a recipe that comes with esc. An override is `stage.key=value`."""
    values = read_toml(name, RECIPES)
    stages = convert(values.get("stages", {}), dict[str, dict[str, Any]], name)
    for override in overrides:
        _override(stages, override)
    for title, stage in stages.items():
        convert(stage, Stage, f"{name}, stage {title}")
    recipe: Recipe = convert(values | {"stages": stages}, Recipe, name)
    for title, stage in recipe.stages.items():
        if problem := _problem(title, stage):
            raise InputError(name, None, f"stage {title} {problem}")
    return recipe


def _problem(title: str, stage: Stage) -> str | None:
    if not re.fullmatch(r"\w[\w.+-]*", title) or title == "model":
        return "needs a name that can be a folder's, other than `model`"
    if isinstance(stage, BundleStage):
        return None
    sources = {corpus.source for corpus in stage.corpora}
    if (stage.encoder is None) == (stage.start is None):
        return "needs either `encoder` or `start`"
    if isinstance(stage, SensesStage) and not stage.start:
        return "needs a shortlist as its `start`"
    if not sources:
        return "has no corpora; name one with --corpus"
    if "unlabelled" in sources and not stage.teacher:
        return "has an unlabelled corpus, and so needs a `teacher`"
    if isinstance(stage, ContrastiveStage):
        return "cannot have a `teacher`" if stage.teacher else None
    if "wic" in sources | {corpus.source for corpus in stage.dev}:
        return "has WiC pairs, which only a contrastive stage can use"
    return None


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
