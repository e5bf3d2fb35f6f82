"""Tiny random encoders, and a task that they can learn in seconds."""

import itertools
import json

import torch
import transformers
from esc_cli.export import networks
from esc_cli.export.checkpoint import Checkpoint
from helpers import corpus, write
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from esc_cli.engine.settings import Card

WORDS = (
    "the a of and to in or that by with bank river money loan water fish cash land slope financial "
    "institution sloping cloud rain server data sky"
).split()
LETTERS = [chr(code) for code in range(33, 127)]


def tokenizer(family):
    bert = family in ("bert", "distilbert", "electra")
    specials = (
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        if bert
        else ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    )
    pieces = dict.fromkeys(
        [*specials, "[unused0]", "[unused1]", *WORDS, *LETTERS, *(f"##{c}" for c in LETTERS)]
    )
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    core = Tokenizer(models.WordPiece(vocabulary, unk_token=specials[1 if bert else 3]))
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.add_special_tokens(specials)
    if bert:
        core.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    else:
        core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return core


def encoder(family, folder):
    core = tokenizer(family)
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    if family == "bart":
        shape = {"d_model": 32, "scale_embedding": True, "init_std": 0.1}
        for side in ("encoder", "decoder"):
            shape |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 64}
    if family == "xlnet":
        shape = {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 64}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=core.get_vocab_size(), initializer_range=0.1, **shape
    )
    model = transformers.AutoModel.from_config(config)
    for name, weight in model.named_parameters():
        if name.endswith("bias"):  # Zeros would hide a bias that an export drops.
            torch.nn.init.normal_(weight, std=0.05)
    model.save_pretrained(folder)
    core.save(str(folder / "tokenizer.json"))
    write(
        folder / "tokenizer_config.json", json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"})
    )
    return folder


def checkpoint(folder, encoding):
    torch.manual_seed(0)
    network, definition = networks.pretrained(str(folder), encoding)
    return Checkpoint(
        Card(), "tiny", network.config, definition, network.encoding, network.state_dict()
    )


def write_task(folder, cue_is_target=False):
    """`task.data.xml`, its keys and `senses.tsv`: two lemmas whose neighbours tell their sense."""
    cues = {
        ("bank", "bank.1"): ["money", "loan", "cash"],
        ("bank", "bank.2"): ["river", "water", "fish"],
        ("cloud", "cloud.1"): ["rain", "sky"],
        ("cloud", "cloud.2"): ["server", "data"],
    }
    sentences, answers = [], []
    for (lemma, sense), words in cues.items():
        for cue, before, after in itertools.product(
            words, ["the", "a", "of the"], ["", "and", "in a"]
        ):
            answers.append(f"t{len(sentences)} {sense}\n")
            marked = cue if cue_is_target else f"{cue} {cue} {cue} {lemma}"
            sentences.append(f"{before} {marked}/{lemma}/NOUN {after}")
    write(folder / "task.data.xml", corpus(*sentences))
    write(folder / "task.gold.key.txt", "".join(answers))
    rows = [
        f"{lemma}\tn\t{sense}\t{' or '.join(words)}\n" for (lemma, sense), words in cues.items()
    ]
    write(folder / "senses.tsv", "lemma\tpos\tid\tgloss\n" + "".join(rows))


TASK = '{ path = "task", inventory = "senses.tsv" }'


def stage(name, kind, folder=None, **values):
    """A stage of a recipe that trains on the task."""
    values = {
        "corpora": f"[{TASK}]",
        "dev": f"[{TASK}]",
        "learning_rate": 3e-3,
        "warm_up": 5,
        "checks": 5,
        "half_precision": "false",
    } | values
    if folder:
        values |= {"encoder": json.dumps(str(folder)), "frozen_embeddings": "false"}
    return f'[stages.{name}]\nkind = "{kind}"\n' + "".join(
        f"{k} = {v}\n" for k, v in values.items()
    )
