"""Tables with commas. All else is as in TSV."""

from __future__ import annotations

import csv
import re

from esc_cli.formats import tsv
from esc_cli.formats.base import Format

_HEADING = r'("[^"]{0,60}"|([\w#(][\w:./()#%-]*( [\w:./()#%-]+){0,3})?)'


class CsvWriter(tsv.TsvWriter):
    delimiter = ","


def _has_header(head: str) -> bool:
    """Names without the space that follows a comma in prose, then rows of as many cells."""
    lines = tsv.sample_lines(head)
    for delimiter in ",;" if len(lines) > 1 else "":
        if re.fullmatch(rf"(?>{_HEADING})({delimiter}(?>{_HEADING}))+", lines[0].strip()):
            header, *widths = map(len, csv.reader(lines, delimiter=delimiter))
            if lines[0].strip().strip(delimiter).count(delimiter) or lines[0][0] == delimiter:
                return widths.count(header) > len(widths) / 2
    return False


FORMAT = Format("csv", (".csv",), _has_header, tsv.read, CsvWriter, tabular=True)
