"""The formats' names and file extensions, which the command line needs before anything else."""

INPUT_FORMATS = ("xml", "text", "lines", "conllu", "jsonl", "fews")
INPUT_SUFFIXES = {".xml": "xml", ".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl"}

OUTPUT_SUFFIXES = {
    "xml": ".xml",
    "key": ".key.txt",
    "jsonl": ".jsonl",
    "conllu": ".conllu",
    "tsv": ".tsv",
    "table": ".table.txt",
    "html": ".html",
}


def implied_format(path: str) -> str | None:
    """The output format that a file's name asks for."""
    name = path.lower().removesuffix(".gz")
    endings = {suffix: format for format, suffix in OUTPUT_SUFFIXES.items()}
    endings |= {".key": "key", ".keys": "key", ".htm": "html", ".ndjson": "jsonl"}
    return next((format for suffix, format in endings.items() if name.endswith(suffix)), None)
