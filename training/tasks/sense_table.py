"""The shortlist's senses in training: a definition's vector, plus what is learned around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .surroundings import Listed

_LAYERS = ("target", "exit", "gloss", "gloss_in", "gloss_out")
_HIDDEN = 512
_LINKS = 10


class Shape(NamedTuple):
    size: int
    """Of the space."""
    target: int
    gloss: int
    features: int = 0
    exit: bool = False
    hidden: int = _HIDDEN


class SenseTable(nn.Module):
    """A sense's vector is the sum of four parts.

    They are a function of its definition's frozen embedding, which is all that a sense of an
    unseen dictionary has; a function of its surroundings in the inventory; a vector of its own; and
    vectors that it shares with its neighbours and its supersense, through which a sense with no
    training instance learns from those that have some.
    """

    definitions: Tensor
    links: Tensor
    link_weights: Tensor

    def __init__(
        self,
        senses: Sequence[Listed],
        shape: Shape,
        features: Callable[[Tensor, Tensor], Tensor] | None = None,
    ) -> None:
        """`features` gives more fixed numbers for rows, and is also handed all definitions."""
        super().__init__()
        self.features, width, size = features, shape.gloss, shape.size
        self.rows = {sense.fingerprint: row for row, (sense, _) in enumerate(senses)}
        nodes = {(home.signature, sense.concept): row for row, (sense, home) in enumerate(senses)}
        links, weights = [], []
        for sense, home in senses:
            names = [sense.concept, *home.related(sense.concept, "near")[: _LINKS - 2]]
            shares = [0.7 / len(names) ** 0.5] * len(names)
            if sense.supersense:
                names, shares = [*names, sense.supersense], [*shares, 0.5]
            spare = [0] * (_LINKS - len(names))
            links.append([nodes.setdefault((home.signature, n), len(nodes)) for n in names] + spare)
            weights.append(shares + spare)
        self.register_buffer("definitions", torch.zeros(len(senses), width))
        self.register_buffer("links", torch.tensor(links), persistent=False)
        self.register_buffer("link_weights", torch.tensor(weights), persistent=False)

        self.target, self.gloss = nn.Linear(shape.target, size), nn.Linear(width, size)
        self.gloss_in, self.gloss_out = (
            nn.Linear(width, shape.hidden),
            nn.Linear(shape.hidden, size),
        )
        self.neighbours = nn.Linear(width + shape.features, size, bias=False)
        self.own = nn.Embedding(len(senses), size, sparse=True)
        self.shared = nn.Embedding(max(len(nodes), len(senses)), size, sparse=True)
        self.exit = nn.Linear(shape.target, size) if shape.exit else None
        for weight in self.parameters():
            nn.init.zeros_(weight)
        nn.init.normal_(self.gloss_in.weight, std=0.1)

    @torch.no_grad()
    def begin(self, definitions: Tensor, earlier: dict[str, Tensor], comparable: Tensor) -> None:
        """Start as an earlier model's space, or else as the definitions' principal components.

        `comparable` is the matrix that makes a target's state like a definition's.
        """
        self.definitions.copy_(functional.normalize(definitions, dim=1))
        if not earlier:
            mean = self.definitions.mean(0)
            axes = torch.linalg.eigh(self.definitions.T.cov()).eigenvectors.T.flip(0)
            self.gloss.weight.copy_(axes[: self.gloss.out_features])
            for layer in filter(None, (self.target, self.exit)):
                layer.weight.copy_(self.gloss.weight @ comparable)
            self.gloss.bias.copy_(-self.gloss.weight @ mean)
            return
        self.load_state_dict({k: v for k, v in earlier.items() if "." in k}, strict=False)
        known = dict(zip(earlier["fingerprints"].tolist(), earlier["vectors"], strict=True))
        # Only directions count, but the rates are meant for vectors of about unit length.
        length = self.read(self.definitions).norm(dim=1).mean().clamp(min=1)
        for weight in (*self.gloss.parameters(), *self.gloss_out.parameters()):
            weight.div_(length)
        read = self.read(self.definitions)
        for fingerprint, row in self.rows.items():
            if fingerprint in known:
                vector = functional.normalize(known[fingerprint].to(read), dim=0)
                self.own.weight[row] = vector * read[row].norm() - read[row]

    def read(self, definitions: Tensor) -> Tensor:
        vectors: Tensor = self.gloss(definitions) + self.gloss_out(
            self.gloss_in(definitions).relu()
        )
        return vectors

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Unit vectors of these senses: whole, and by their definitions alone."""
        links, weights = self.links[rows], self.link_weights[rows]
        read = self.read(self.definitions[rows])
        defined = (weights * (links < len(self.definitions)) * (links != rows[:, None]))[..., None]
        around = (self.definitions[links.clamp(max=len(self.definitions) - 1)] * defined).sum(1)
        if self.features:
            around = torch.cat([around, self.features(rows, self.definitions)], 1)
        shared = functional.embedding_bag(
            links[weights > 0],
            self.shared.weight,
            functional.pad((weights > 0).sum(1).cumsum(0)[:-1], (1, 0)),
            mode="sum",
            sparse=True,
            per_sample_weights=weights[weights > 0],
        )
        whole = read + self.neighbours(around) + self.own(rows) + shared
        return functional.normalize(whole, dim=1), functional.normalize(read, dim=1)

    @torch.no_grad()
    def space(self, earlier: dict[str, Tensor]) -> dict[str, Tensor]:
        """The arrays of a `SenseSpace`. Senses known only to an earlier model stay as they were."""
        rows = torch.tensor(list(self.rows.values()), device=self.links.device)
        vectors = torch.cat([self(part)[0] for part in torch.split(rows, 4096)]).half().cpu()
        fingerprints = torch.tensor(list(self.rows))
        if earlier:
            others = ~torch.isin(earlier["fingerprints"], fingerprints)
            fingerprints = torch.cat([fingerprints, earlier["fingerprints"][others]])
            vectors = torch.cat([vectors, earlier["vectors"][others].half()])
        order = fingerprints.argsort()
        layers = {k: v.cpu() for k, v in self.state_dict().items() if k.split(".")[0] in _LAYERS}
        return layers | {"fingerprints": fingerprints[order], "vectors": vectors[order]}
