"""The torch networks that are trained and exported, and the engine's view of them."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
import transformers
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from esc_cli.engine.batching import Batch, Batching, Encoder, Outputs, Runner
from esc_cli.engine.building import STOCK_WEIGHTS, fetched
from esc_cli.engine.decision import Decider
from esc_cli.engine.escher import Escher, EscherEncoder
from esc_cli.engine.locating import first_line
from esc_cli.engine.question import Ragged
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.engine.settings import EscherEncoding, Settings, ShortlistEncoding
from esc_cli.engine.shortlist import Shortlist, ShortlistEncoder
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.errors import ModelError

from .adapted import stock_weights
from .checkpoint import Checkpoint, Tensors
from .lora import FrozenLinear

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]

Encoding = EscherEncoding | ShortlistEncoding


class Standard(nn.Module):
    """Centres and scales each feature."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))

    def forward(self, states: Tensor) -> Tensor:
        return (states + self.bias) * self.weight


class Network(nn.Module):
    """A Hugging Face encoder; for ESCHER, with a start and end head."""

    def __init__(self, encoder: Any, encoding: Encoding) -> None:
        super().__init__()
        self.encoder, self.encoding = encoder, encoding
        if getattr(encoder, "pooler", None) is not None:
            encoder.pooler = None
        self.width: int = encoder.config.hidden_size * max(1, len(encoding.layers))
        escher = isinstance(encoding, EscherEncoding)
        self.head = nn.Linear(self.width, 2) if escher else None
        self.standard = Standard(self.width) if escher and encoding.layers else None
        self.gives_means = not isinstance(encoding, EscherEncoding) or bool(encoding.cosine)
        self.adapted = False
        self._parameters_taken = set(inspect.signature(encoder.forward).parameters)

    def adapt(self, ranks: Mapping[str, int]) -> None:
        """Freeze the encoder, and give the named linear layers adapters of these ranks."""
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.named_modules(prefix="encoder")):
            if isinstance(module, nn.Linear):
                self.set_submodule(name, FrozenLinear(module, ranks.get(name, 0)))
        self.adapted = True

    def own_weights(self) -> Tensors:
        """All, or those that a frozen encoder lacks."""
        return {
            name: value.cpu()
            for name, value in self.state_dict().items()
            if not (self.adapted and name.startswith("encoder.")) or name.endswith((".down", ".up"))
        }

    def layers(self, batch: Batch, wanted: bool = True) -> Sequence[Tensor]:
        """Each token's embedding and its state after each layer; unless `wanted`, just the last."""
        ids, segments, lengths = (torch.from_numpy(one).to(self.device) for one in batch[:3])
        mask = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        optional = {"token_type_ids": segments.long(), "use_cache": False, "use_mems": False}
        taken = {key: value for key, value in optional.items() if key in self._parameters_taken}
        result = self.encoder(
            input_ids=ids.long(), attention_mask=mask.long(), output_hidden_states=wanted, **taken
        )
        layers: Sequence[Tensor] = result.hidden_states if wanted else [result[0]]
        return layers

    def read(self, batch: Batch) -> Tensor:
        """Each token's state, as the encoding defines it."""
        return self.read_with_exit(batch)[0]

    def read_with_exit(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """Also each token's state at the early exit, if there is one."""
        depth = self.encoding.graphs().get("exit")
        layers = self.layers(batch, bool(depth or self.encoding.layers))
        states = layers[-1].float()
        if self.encoding.layers:
            chosen = (layers[number].float() for number in self.encoding.layers)
            states = torch.cat([functional.layer_norm(one, one.shape[-1:]) for one in chosen], -1)
        return self.standard(states) if self.standard else states, layers[depth] if depth else None

    def forward(self, batch: Batch) -> Tensors:
        """The outputs of the exported graph."""
        states = self.read(batch)
        outputs = {"means": span_means(states, batch)} if self.gives_means else {}
        if self.head:
            rows, first, stop = torch.from_numpy(batch.spans).to(self.device).T
            logits = self.head(states).float()
            outputs["logits"] = logits[rows, first, 0] + logits[rows, stop - 1, 1]
        return outputs

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def config(self) -> dict[str, Any]:
        return plain_config(self.encoder.config)

    def runner(self, depth: int | None = None) -> Runner:
        """This network as the engine runs it, or its first `depth` layers."""
        on_cpu = self.device.type == "cpu"

        def infer(batch: Batch) -> Outputs:
            with torch.no_grad(), nullcontext() if on_cpu else torch.autocast("cuda"):
                if depth:
                    return {"means": span_means(self.layers(batch)[depth], batch).cpu().numpy()}
                return {name: values.cpu().numpy() for name, values in self(batch).items()}

        return Runner([infer], Batching(1024, 8) if on_cpu else Batching(32_768, 16))


def span_means(states: Tensor, batch: Batch) -> Tensor:
    """The mean state of each of the batch's spans."""
    rows, first, stop = batch.spans.T
    tokens = Ragged(stop - first)
    shift = (rows * states.shape[1] + first - tokens.starts)[tokens.rows]
    members, starts = (
        torch.from_numpy(one).to(states.device)
        for one in (np.arange(len(shift)) + shift, tokens.starts)
    )
    return functional.embedding_bag(members, states.flatten(0, 1).float(), starts, mode="mean")


def pretrained(name: str, encoding: Encoding) -> tuple[Network, str]:
    """A network on a Hugging Face encoder, and the definition of its tokenizer."""
    try:
        depth: Any = {"num_hidden_layers": max(encoding.layers)} if encoding.layers else {}
        encoder = transformers.AutoModel.from_pretrained(name, **depth).float()
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the encoder {name}: {first_line(error)}") from None
    tokenizer = pretrained_tokenizer(name)
    if isinstance(encoding, ShortlistEncoding) and encoding.markers:
        tokenizer.add_tokens(list(encoding.markers), special_tokens=True)
        if len(tokenizer) > encoder.get_input_embeddings().num_embeddings:
            encoder.resize_token_embeddings(len(tokenizer))
    # RoBERTa's family keeps its first positions for padding.
    reserved = getattr(getattr(encoder, "embeddings", None), "padding_idx", None)
    longest = getattr(encoder.config, "max_position_embeddings", -1) - (
        0 if reserved is None else reserved + 1
    )
    if 0 < longest < encoding.max_length:
        encoding = replace(encoding, max_length=longest)
    return Network(encoder, encoding), tokenizer.backend_tokenizer.to_str()


def pretrained_tokenizer(name: str) -> Any:
    try:
        return transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the tokenizer of {name}: {first_line(error)}") from None


def plain_config(config: Any) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(config.to_json_string(use_diff=False))
    values.pop("_name_or_path", None)
    return values


def rebuild(checkpoint: Checkpoint) -> Network:
    """The network of a checkpoint, ready for inference."""
    config = transformers.AutoConfig.for_model(**checkpoint.config)
    encoder = transformers.AutoModel.from_config(config)  # type: ignore[no-untyped-call]
    network = Network(encoder.float(), checkpoint.encoding)
    weights = checkpoint.weights
    if checkpoint.base:
        stock = stock_weights(
            fetched(checkpoint.base)[STOCK_WEIGHTS], checkpoint.config["model_type"]
        )
        names = network.encoder.state_dict(prefix="encoder.")
        weights = {name: torch.from_numpy(stock(name)) for name in names} | weights
        downs = {name: len(one) for name, one in weights.items() if name.endswith(".down")}
        network.adapt({name.removesuffix(".down"): rank for name, rank in downs.items()})
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        detail = " ".join(str(error).split())[:300]
        raise ModelError(f"the weights do not fit {checkpoint.source}: {detail}") from None
    return network.eval()


def decider(checkpoint: Checkpoint, runner: Encoder, exit: Encoder | None = None) -> Decider:
    """The production decision rule, for a checkpoint's network run by `runner`."""
    vocabulary, encoding = Vocabulary(checkpoint.tokenizer), checkpoint.encoding
    settings = checkpoint.tuning or Settings()
    if isinstance(encoding, EscherEncoding):
        escher = Escher(EscherEncoder(vocabulary, encoding), runner)
        return Decider(settings, "full", escher=escher, counts=checkpoint.counts)
    space = SenseSpace({name: tensor.numpy() for name, tensor in checkpoint.space.items()})
    shortlist = Shortlist(ShortlistEncoder(vocabulary, encoding), runner, space, exit)
    return Decider(settings, "fast", shortlist=shortlist, counts=checkpoint.counts)
