"""Streamed XML parsing that fetches nothing and expands nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lxml import etree

from esc_cli.errors import InputError
from esc_cli.io.source import Source

Element = etree._Element
Event = tuple[str, Element]

# Nothing may precede the declaration. Blank lines are moved behind it, which keeps line numbers.
_LATE_DECLARATION = re.compile(rb"\A(\s+)(<\?xml.*?\?>)")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def events(source: Source) -> Iterator[list[Event] | None]:
    """The events of each chunk, and None where a pipe falls silent."""
    parser = etree.XMLPullParser(
        events=("start", "end", "comment", "pi"),
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        collect_ids=False,
    )
    checked = started = False
    try:
        for chunk in source.chunks():
            if not chunk:
                yield None
                continue
            parser.feed(chunk if started else _LATE_DECLARATION.sub(rb"\2\1", chunk))
            started = True
            found: list[Event] = list(parser.read_events())
            if (
                not checked
                and (root := next((e for k, e in found if k == "start"), None)) is not None
            ):
                _refuse_entities(root, source)
                checked = True
            yield found
        parser.close()
        yield list(parser.read_events())
    except etree.XMLSyntaxError as error:
        problem = re.sub(r",? line \d+, column \d+$", "", error.msg).strip().splitlines()[0]
        raise InputError(source.name, error.lineno or 1, f"bad XML: {problem}") from None


def _refuse_entities(root: Element, source: Source) -> None:
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        problem = "the DOCTYPE declares entities, which esc does not expand; write them out"
        raise InputError(source.name, root.sourceline, problem)
