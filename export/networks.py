"""The torch networks that are trained and exported, and the engine's view of them."""

from __future__ import annotations

import inspect
import json
from typing import Any

import torch
import transformers
from msgspec.structs import replace
from torch import Tensor, nn

from esc_cli.engine.batching import Batch, Batching, Floats, Runner
from esc_cli.engine.decision import Decider
from esc_cli.engine.escher import Escher, EscherEncoder
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.engine.settings import EscherEncoding, Settings, ShortlistEncoding
from esc_cli.engine.shortlist import Shortlist, ShortlistEncoder
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.errors import ModelError

from .checkpoint import Checkpoint

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]

Encoding = EscherEncoding | ShortlistEncoding


class Network(nn.Module):
    """A Hugging Face encoder; for ESCHER, with a start and end head."""

    def __init__(self, encoder: Any, encoding: Encoding) -> None:
        super().__init__()
        self.encoder, self.encoding = encoder, encoding
        if getattr(encoder, "pooler", None) is not None:
            encoder.pooler = None
        self.width: int = encoder.config.hidden_size
        self.head = nn.Linear(self.width, 2) if isinstance(encoding, EscherEncoding) else None
        self._parameters_taken = set(inspect.signature(encoder.forward).parameters)

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        mask = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        optional = {"token_type_ids": segments.long(), "use_cache": False, "use_mems": False}
        taken = {key: value for key, value in optional.items() if key in self._parameters_taken}
        states: Tensor = self.encoder(input_ids=ids.long(), attention_mask=mask.long(), **taken)[0]
        if self.head is None:
            return states
        assert isinstance(self.encoding, EscherEncoding)
        logits: Tensor = self.head(states)
        return torch.cat([logits, states], -1) if self.encoding.cosine else logits

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def config(self) -> dict[str, Any]:
        return plain_config(self.encoder.config)

    def read(self, batch: Batch) -> Tensor:
        states: Tensor = self(*(torch.from_numpy(array).to(self.device) for array in batch))
        return states.float()

    def runner(self) -> Runner:
        """This network as the engine runs it."""

        on_cpu = self.device.type == "cpu"

        def infer(batch: Batch) -> Floats:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=not on_cpu):
                return self.read(batch).cpu().numpy()

        return Runner([infer], Batching(1024 if on_cpu else 32_768))


def pretrained(name: str, encoding: Encoding) -> tuple[Network, str]:
    """A network on a Hugging Face encoder, and the definition of its tokenizer."""
    try:
        encoder = transformers.AutoModel.from_pretrained(name).float()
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


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def rebuild(checkpoint: Checkpoint) -> Network:
    """The network of a checkpoint, ready for inference."""
    config = transformers.AutoConfig.for_model(**checkpoint.config)
    encoder = transformers.AutoModel.from_config(config)  # type: ignore[no-untyped-call]
    network = Network(encoder.float(), checkpoint.encoding)
    try:
        network.load_state_dict(checkpoint.weights)
    except RuntimeError as error:
        detail = " ".join(str(error).split())[:300]
        raise ModelError(f"the weights do not fit {checkpoint.source}: {detail}") from None
    return network.eval()


def decider(checkpoint: Checkpoint, runner: Runner, settings: Settings | None = None) -> Decider:
    """The production decision rule, for a checkpoint's network run by `runner`."""
    vocabulary, encoding = Vocabulary(checkpoint.tokenizer), checkpoint.encoding
    settings = settings or checkpoint.tuning or Settings()
    if isinstance(encoding, EscherEncoding):
        escher = Escher(EscherEncoder(vocabulary, encoding), runner)
        return Decider(settings, "full", escher=escher, counts=checkpoint.counts)
    arrays = {name: tensor.numpy() for name, tensor in checkpoint.space.items()}
    width = transformers.AutoConfig.for_model(**checkpoint.config).hidden_size
    shortlist = Shortlist(ShortlistEncoder(vocabulary, encoding), runner, SenseSpace(width, arrays))
    return Decider(settings, "fast", shortlist=shortlist, counts=checkpoint.counts)
