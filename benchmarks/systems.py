"""The systems whose speed is compared. Run as a script, it times one of them and prints JSON."""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bart_stand_in import STAND_IN
from common import sentences_of

from esc_cli.document import Sentence
from esc_cli.engine.question import Question
from esc_cli.inventory.wordnet import wordnet


class Work(NamedTuple):
    tokens: int = 0
    padding: int = 0
    operations: float = 0
    """Of the matrix products with weights, for the real tokens."""


System = Callable[[list[Sentence]], Work]


@dataclass
class Setting:
    device: str
    threads: int
    bart: str
    """The folder of the stand-in's export."""


def questions(sentences: list[Sentence]) -> list[Question]:
    return [
        Question(one.words, t.first, t.stop, wordnet().candidates(t.lemma, t.pos))
        for one in sentences
        for t in one.targets
    ]


def operations_per_token(config: dict) -> int:
    if config["model_type"] == "bart":
        width, layers = config["d_model"], config["encoder_layers"]
        return 2 * layers * width * (12 * width + 4 * config["encoder_ffn_dim"])
    width = config["hidden_size"]
    return 2 * config["num_hidden_layers"] * width * (4 * width + 2 * config["intermediate_size"])


def ours(setting: Setting, mode: str, model: str | None = None) -> System:
    from esc_cli import Annotator

    place = {"device": setting.device, "threads": setting.threads}
    annotator = Annotator(model, mode=mode, fit=False, **place)
    decider, networks = annotator.engine.decider, annotator.model.settings.networks

    def run(sentences: list[Sentence]) -> Work:
        list(annotator.sentences(sentences))
        used = [(decider.escher.runner, networks["escher"].config)] if decider.escher else []
        if shortlist := decider.shortlist:
            depth = {"num_hidden_layers": shortlist.encoder.encoding.exit_layer}
            config = networks["shortlist"].config | (depth if shortlist.exit else {})
            used.append((shortlist.exit or shortlist.runner, config))
        return Work(
            sum(runner.tokens for runner, _ in used),
            sum(runner.padding for runner, _ in used),
            sum(runner.tokens * operations_per_token(config) for runner, config in used),
        )

    return run


def eager(setting: Setting, name: str, inputs: Callable) -> System:
    """Eager PyTorch on length-sorted batches of 4,000 tokens: float32, or fp16 on a GPU."""
    import torch
    import transformers

    torch.set_num_threads(setting.threads)
    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, use_cache=False).eval().to(setting.device)
    model = model.float() if setting.device == "cpu" else model.half()

    def run(sentences: list[Sentence]) -> Work:
        rows = sorted(inputs(tokenizer, questions(sentences)), key=len, reverse=True)
        tokens, padded = sum(map(len, rows)), 0
        while rows:
            size = max(1, 4000 // len(rows[0]))
            batch = tokenizer.pad({"input_ids": rows[:size]}, return_tensors="pt").to(
                setting.device
            )
            with torch.inference_mode():
                model(**batch)[0][..., :2].cpu()
            padded, rows = padded + batch["input_ids"].numel(), rows[size:]
        return Work(tokens, padded - tokens, tokens * operations_per_token(model.config.to_dict()))

    return run


def ctranslate2(setting: Setting) -> System:
    """The shortlist's encoder alone, on the same passages: no finder, senses or ESCHER."""
    import ctranslate2
    from transformers import AutoTokenizer

    from esc_cli.engine.model import Model
    from esc_cli.pipeline.passages import passages

    network = Model().network("shortlist")
    tokenizer = AutoTokenizer.from_pretrained(network.source)
    kind = "int8" if setting.device == "cpu" else "float16"
    with tempfile.TemporaryDirectory() as scratch:
        converter = ctranslate2.converters.TransformersConverter(network.source)
        converter.convert(scratch, quantization=kind, force=True)
        encoder = ctranslate2.Encoder(scratch, setting.device, intra_threads=setting.threads)

    def run(sentences: list[Sentence]) -> Work:
        texts = [" ".join(one.words) for one in passages(sentences, network.encoding.passage_words)]
        rows = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
        size = 4 if setting.device == "cpu" else 256
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        for batch in batches:
            encoder.forward_batch(batch)
        tokens, padded = sum(map(len, rows)), sum(len(one) * len(one[-1]) for one in batches)
        return Work(tokens, padded - tokens, tokens * operations_per_token(network.config))

    return run


def escher_inputs(tokenizer, asked: list[Question]) -> list[list[int]]:
    """The reference reads every target, also those with one sense."""
    from esc_cli.engine.escher import EscherEncoder
    from esc_cli.engine.settings import EscherEncoding
    from esc_cli.engine.vocabulary import Vocabulary

    vocabulary = Vocabulary(tokenizer.backend_tokenizer.to_str())
    encoder = EscherEncoder(vocabulary, EscherEncoding(max_length=1024))
    return [encoder.encode(question).ids for question in asked]


def pair_inputs(tokenizer, asked: list[Question]) -> list[list[int]]:
    pairs = [(" ".join(q.words), f"{s.lemma} : {s.gloss}") for q in asked for s in q.senses]
    return tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True)["input_ids"]


@dataclass(order=True, frozen=True)
class _Synset:
    """What NLTK's Lesk asks of a synset, which spares the download of NLTK's WordNet."""

    gloss: str

    def definition(self) -> str:
        return self.gloss


def lesk(_: Setting) -> System:
    from nltk.wsd import lesk as choose

    def run(sentences: list[Sentence]) -> Work:
        for question in questions(sentences):
            choose(question.words, "", synsets=[_Synset(sense.gloss) for sense in question.senses])
        return Work()

    return run


SYSTEMS: dict[str, Callable[[Setting], System]] = {
    "reference": lambda setting: eager(setting, STAND_IN, escher_inputs),
    "BART-large in esc": lambda setting: ours(setting, "full", setting.bart),
    "GlossBERT-shaped": lambda setting: eager(
        setting, "google-bert/bert-base-uncased", pair_inputs
    ),
    "esc large": lambda setting: ours(setting, "balanced", "large"),
    "esc full": lambda setting: ours(setting, "full"),
    "esc balanced": lambda setting: ours(setting, "balanced"),
    "esc fast": lambda setting: ours(setting, "fast"),
    "CTranslate2, encoder alone": ctranslate2,
    "NLTK Lesk": lesk,
}


def main(
    name: str, corpus: str, every: str, device: str, threads: str, bart: str, began: str
) -> None:
    system = SYSTEMS[name](Setting(device, int(threads), bart))
    start_up = time.time() - float(began)
    sentences = sentences_of(Path(corpus))[int(every) // 2 :: int(every)]
    started = time.perf_counter()
    work = system(sentences)
    seconds = time.perf_counter() - started
    counted = {"targets": sum(len(one.targets) for one in sentences), **work._asdict()}
    print(json.dumps(counted | {"seconds": seconds, "start_up": start_up}))


if __name__ == "__main__":
    main(*sys.argv[1:])
