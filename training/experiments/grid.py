"""Experiment files: which data sets there are, how they are mixed, and what is compared."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from esc_cli.engine.settings import Strict
from esc_cli.errors import InputError

from ..data.spec import CorpusSpec
from ..recipe import convert, read_toml

EXPERIMENTS = Path(__file__).parent


class DataSet(Strict, kw_only=True, frozen=True):
    """A mix is validated on the `dev` of just the sets that it trains on."""

    train: CorpusSpec
    dev: CorpusSpec
    test: CorpusSpec | None = None
    """Every mix is scored on it."""


class Grid(Strict, kw_only=True, frozen=True):
    recipe: str = "wic-paper"
    overrides: tuple[str, ...] = ()
    seeds: Annotated[tuple[int, ...], Meta(min_length=1)] = (1, 2, 3)
    sets: dict[str, DataSet]
    mixes: dict[str, Annotated[tuple[str, ...], Meta(min_length=1)]]
    compare: tuple[tuple[str, str], ...] = ()


def read_grid(name: str) -> Grid:
    grid: Grid = convert(read_toml(name, EXPERIMENTS), Grid, name)
    for kind, known, used in (
        ("set", grid.sets, grid.mixes.values()),
        ("mix", grid.mixes, grid.compare),
    ):
        for wanted in (wanted for names in used for wanted in names):
            if wanted not in known:
                raise InputError(name, None, f"no {kind} {wanted!r}; there are {', '.join(known)}")
    return grid
