"""Where a family of encoders keeps its weights."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Attention:
    query: str
    key: str
    value: str
    output: str
    norm: str


@dataclass(frozen=True)
class Layer:
    attention: Attention
    cross: Attention | None
    up: str
    down: str
    norm: str


@dataclass(frozen=True)
class Stack:
    """An encoder or a decoder. Each string is the name of a torch module."""

    words: str
    positions: str
    segments: str | None
    norm: str
    layers: list[Layer]
    heads: int
    first_position: int
    epsilon: float
    word_scale: float = 1.0
    start_token: int | None = None
    """A decoder reads the input shifted right, after this token."""
