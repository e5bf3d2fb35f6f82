"""Key files: an instance id and its sense keys on each line."""

from __future__ import annotations

from esc_cli.document import Sentence
from esc_cli.errors import EscError, InputError
from esc_cli.formats.base import Format, Writer
from esc_cli.inventory.base import normal_key
from esc_cli.io.source import Source

Keys = dict[str, set[str]]


def read_keys(source: Source) -> Keys:
    """Lines for the same id merge."""
    keys: Keys = {}
    for number, line in source.filled_lines():
        identifier, *senses = line.split()
        if not senses:
            problem = f"expected an id and a sense key, found only {identifier[:60]!r}"
            raise InputError(source.name, number, problem)
        keys.setdefault(identifier, set()).update(map(normal_key, senses))
    return keys


class KeyWriter(Writer):
    """One key for each answered target: a second would halve its credit."""

    def sentence(self, sentence: Sentence) -> str:
        lines = [f"{target.id} {target.sense}\n" for target in sentence.targets if target.sense]
        for line in lines:
            if len(line.split()) != 2:
                raise EscError(
                    f"a key file cannot hold ids with spaces, as in {line.strip()!r}; use -f tsv"
                )
        return "".join(lines)


FORMAT = Format("key", (".key.txt", ".key", ".keys"), writer=KeyWriter)
