"""Tagged JSONL made without a model."""

import csv
import io
import json
import re

from helpers import esc, write

from esc_cli.inventory.wordnet import wordnet

MONEY, SLOPE = "bank%1:14:00::", "bank%1:17:01::"
FACTORY, FLORA = "plant%1:06:01::", "plant%1:03:00::"
DOG, EAT = "dog%1:05:00::", "eat%2:34:00::"

_TARGET = re.compile(r"\[([^]|]+)\|([^]|]+)(?:\|([\d.]+))?(?:\|([\d.]+))?\]")


def record(marked, name="d.s000", **fields):
    """Targets are written `[word|sense|confidence|fit]`, where the last two may be left out."""
    text, targets = "", []
    for number, piece in enumerate(re.split(r"(\[[^]]*\|[^]]*\])", marked)):
        if number % 2:
            piece, sense, confidence, fit = _TARGET.fullmatch(piece).groups()
            target = {"id": f"{name}.t{len(targets):03d}", "word": piece, "sense": sense}
            target |= {"start": len(text), "end": len(text) + len(piece)}
            target |= {"lemma": re.split(r"[%.]", sense)[0]}
            target |= {"pos": "VERB" if "%2" in sense else "NOUN"}
            entry = wordnet().sense(sense)
            target |= {
                key: entry and getattr(entry, key) for key in ("synset", "supersense", "gloss")
            }
            target["confidence"] = confidence and float(confidence)
            targets.append(target | ({"fit": float(fit)} if fit else {}))
        text += piece
    return {"id": name, "text": text, "document": "d", **fields, "targets": targets}


def jsonl(path, *records):
    """A record may be just its marked text."""
    whole = (
        record(one, f"d.s{number:03d}") if isinstance(one, str) else one
        for number, one in enumerate(records)
    )
    return write(path, "".join(json.dumps(one) + "\n" for one in whole))


def rows(*arguments):
    output = esc(*arguments, "-f", "tsv").stdout
    return list(csv.DictReader(io.StringIO(output), dialect="excel-tab"))
