"""A shortlist's table of senses in training: how it starts, its loss, and what is kept of it."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Encoder
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder, gloss_means
from esc_cli.engine.vocabulary import Vocabulary

from ..data.from_inventory import ambiguous
from ..data.labels import Label
from ..data.spec import Count, Positive, Share
from .base import Setup
from .labelled import LabelledStage
from .loss import Answer, choice_loss
from .sense_table import SenseTable, Shape
from .surroundings import PARTS, Listed, Surroundings

_TOKENS_PER_TARGET = 6
_REDUCED = 448
"""Wider definitions are reduced to this many principal components."""
_PCA_SAMPLE = 12_000


class TableStage(LabelledStage, kw_only=True, frozen=True):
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
    vectors_from: str | None = None
    """Also know a sense by its vector in this stage or model."""

    def sources(self) -> list[str]:
        return [*super().sources(), *filter(None, [self.vectors_from])]


def listed_senses(setup: Setup, whole: bool) -> list[Listed]:
    """The senses of the inventories' ambiguous words: all, or those of the corpora's targets."""
    corpora = sorted(setup.corpora, key=lambda corpus: corpus.inventory.signature)
    if whole:
        homes = dict.fromkeys(corpus.inventory for corpus in corpora)
        words = [(senses, home) for home in homes for senses in ambiguous(home)]
    else:
        words = [(tuple(one.question.senses), c.inventory) for c in corpora for one in c.labels()]
    found: dict[int, Listed] = {}
    for senses, home in words:
        for sense in senses:
            found.setdefault(sense.fingerprint, (sense, home))
    return list(found.values())


class TableHead:
    """With `afresh`, the space is a new one, in which no earlier vector has a meaning."""

    def __init__(self, stage: TableStage, setup: Setup, afresh: bool) -> None:
        origin, network = setup.origin, setup.network
        assert isinstance(origin.encoding, ShortlistEncoding)
        self.stage, self.setup, self.earlier = stage, setup, {} if afresh else origin.space
        self.encoder = ShortlistEncoder(Vocabulary(origin.tokenizer), origin.encoding)
        self.runner: Encoder = setup.library.frozen(origin) or network.eval().runner()
        # After a model folder, whose vectors are finished, only the corpora's words are needed.
        self.senses = listed_senses(setup, not self.earlier or bool(origin.training.get("model")))
        width = network.width * (2 if origin.encoding.glosses == "headed" else 1)
        self._reduce = {k: v.float() for k, v in origin.space.items() if k.startswith("reduce.")}
        if not self.earlier and not self._reduce and origin.encoding.layers and width > _REDUCED:
            self._reduce = self._principal_components()
        width = len(self._reduce["reduce.bias"]) if self._reduce else width
        size = origin.space["vectors"].shape[1] if origin.space else min(stage.dimensions, width)
        self._surroundings, self._vectors, extra = None, None, 0
        if stage.surroundings:
            words = network.encoder.get_input_embeddings().weight.detach().cpu()
            self._surroundings = Surroundings(self.senses, self.encoder.vocabulary, words)
            extra += PARTS // 2 * (width + words.shape[1])
        if stage.vectors_from:
            vectors = setup.library.sense_vectors(stage.vectors_from, [s for s, _ in self.senses])
            self._vectors = torch.from_numpy(vectors).to(network.device)
            extra += vectors.shape[1]
        shape = Shape(size, network.width, width, extra, bool(origin.encoding.exit_layer))
        if self.earlier:
            shape = shape._replace(hidden=len(self.earlier["gloss_in.bias"]))
        self.table = SenseTable(self.senses, shape, self._features if extra else None)
        self.table.to(network.device)
        self.unit = _TOKENS_PER_TARGET / stage.batch_tokens
        """The loss is scaled by a constant, so that a target counts the same in any batch."""

    def begin(self) -> None:
        """Go on from an earlier stage's table, or from its finished vectors."""
        stored, ours = self._stored_table(), self.table.state_dict()
        if (
            self.earlier
            and stored.keys() == ours.keys()
            and all(stored[k].shape == ours[k].shape for k in ours)
        ):
            self.table.load_state_dict(stored)
            return
        definitions = stored["definitions"] if stored else self._definitions(self.senses)
        width, device = self.setup.network.width, self.setup.network.device
        comparable = self._reduce.get("reduce.weight", torch.eye(definitions.shape[1]))
        self.table.begin(definitions, self.earlier, comparable[:, :width].to(device))

    def optimizers(self) -> list[torch.optim.Optimizer]:
        table, stage = self.table, self.stage
        sparse = [table.own.weight, table.shared.weight]
        dense = [weight for weight in table.parameters() if all(weight is not s for s in sparse)]
        # Starting from the size of one surprising target's gradient, Adagrad moves a rare sense
        # in proportion to its error, and a frequent one ever less.
        surprise = (1.2 * self.unit / stage.accumulate) ** 2
        return [
            torch.optim.AdamW(dense, stage.head_rate, weight_decay=stage.weight_decay, fused=True),
            torch.optim.Adagrad(sparse, stage.sense_rate, initial_accumulator_value=surprise),
        ]

    def space(self) -> dict[str, Tensor]:
        bar = {name: one for name, one in self.earlier.items() if name.startswith("bar_")}
        return self.table.space(self.earlier) | self._reduce | bar

    def rows(self, label: Label) -> list[int]:
        return [self.table.rows[sense.fingerprint] for sense in label.question.senses]

    def loss(
        self, targets: Sequence[Tensor], candidates: Sequence[list[int]], answers: Sequence[Answer]
    ) -> Tensor:
        """`targets` are each head's projected targets, and `candidates` their senses' rows."""
        scale, most = self.encoder.encoding.scale * self.stage.sharpness, max(map(len, candidates))
        grid = torch.tensor([rows + rows[:1] * (most - len(rows)) for rows in candidates])
        rows, columns = torch.unique(grid.to(targets[0].device), return_inverse=True)
        senses, losses = self.table(rows), []
        for vectors in (functional.normalize(one.float(), dim=1) for one in targets):
            whole, read = (scale * (vectors @ one.T).float().gather(1, columns) for one in senses)
            alone = choice_loss(read, answers, with_prior=False)
            losses.append(choice_loss(whole, answers) + self.stage.definition_weight * alone)
        return torch.stack(losses).mean() * self.unit

    def _features(self, rows: Tensor, definitions: Tensor) -> Tensor:
        parts = [self._surroundings(rows, definitions)] if self._surroundings else []
        return torch.cat(parts if self._vectors is None else [*parts, self._vectors[rows]], 1)

    def _definitions(self, senses: Sequence[Listed]) -> Tensor:
        parts = []
        for start in range(0, len(senses), 4096):
            part = [sense for sense, _ in senses[start : start + 4096]]
            means = torch.from_numpy(gloss_means(self.encoder, self.runner, part))
            parts.append(
                functional.linear(means, self._reduce["reduce.weight"], self._reduce["reduce.bias"])
                if self._reduce
                else means
            )
        return torch.cat(parts)

    def _principal_components(self) -> dict[str, Tensor]:
        """Of the definitions' standardised features, as a linear layer."""
        sample = self._definitions(self.senses[:: max(1, len(self.senses) // _PCA_SAMPLE)])
        mean, spread = sample.mean(0), sample.std(0) + 1e-6
        count = min(_REDUCED, len(sample))
        axes = torch.svd_lowrank((sample - mean) / spread, min(count + 64, *sample.shape), 3)[2]
        weight = axes.T[:count] / spread
        return {"reduce.weight": weight, "reduce.bias": -weight @ mean}

    def _stored_table(self) -> dict[str, Tensor]:
        """The table of the stage that this one starts from, if it had just these senses."""
        origin = self.setup.origin
        stored = origin.training.get("model", {})
        table = {k.removeprefix("table."): v for k, v in stored.items() if k.startswith("table.")}
        known = origin.space.get("fingerprints", torch.empty(0)).tolist()
        fits = "definitions" in table and len(table["definitions"]) == len(known)
        return table if fits and set(known) == set(self.table.rows) else {}
