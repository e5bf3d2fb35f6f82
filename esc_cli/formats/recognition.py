"""Which format an input has."""

from __future__ import annotations

import re

from esc_cli.errors import InputError
from esc_cli.formats import input_formats
from esc_cli.io.source import Source

_TO_TEXT = "convert it to plain text first, as with pandoc -t plain"
_HTML_TAGS = "html|head|body|meta|title|div|h[1-6]|p|table|ul|ol|article|section|main"
# Files that are text, but not prose: their suffixes, how they start, and what to do about them.
_REFUSED = {
    f"HTML; {_TO_TEXT}": (
        (".html", ".htm", ".xhtml"),
        rf"(?is)(<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype\s+html|({_HTML_TAGS})[\s>])",
    ),
    f"RTF; {_TO_TEXT}": ((".rtf",), r"\{\\rtf"),
    "JSON, not JSON Lines; put each object on a line of its own, as with jq -c '.[]'": (
        (".json",),
        r'\[\s*(\{\s*["}]|\[\s*["\d{]|"([^"\\]|\\.)*+"\s*(,\s*"|\]\s*\Z))|\{\s*[\r\n]\s*"',
    ),
}


def recognise(source: Source, text_column: str | None = None) -> str:
    """By how the input starts and by its extension. Raises `InputError` for what is not read."""
    head = source.head().replace("\0", "")
    formats = input_formats().values()
    named = [one for one in formats if source.suffix in one.suffixes and one.name != "text"]
    recognised = [one for one in formats if one.recognises and one.recognises(head)]
    if text_column:
        recognised = [one for one in recognised if one.name not in ("vrt", "concordance")]
    if named:
        # An extension may serve several formats, and much that has tabs is called .tsv.
        fitting = (one for one in recognised if one in named or named[-1].tabular)
        return next(fitting, named[-1]).name
    for problem, (suffixes, start) in _REFUSED.items():
        foreign = re.match(start, head) and not any(one.name == "vrt" for one in recognised)
        if foreign or (source.suffix in suffixes and not recognised):
            cure = "; to tag it as it stands, give --input-format text"
            raise InputError(source.name, None, f"this is {problem}{cure}")
    if recognised:
        return recognised[0].name
    # A table of one column, or with a title, looks like nothing in particular.
    return "csv" if text_column and not source.suffix else "text"
