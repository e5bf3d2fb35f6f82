"""Streamed XML parsing that opens nothing else and expands nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from esc_cli import limits
from esc_cli.errors import InputError
from esc_cli.io.source import Source

Element = etree._Element
Event = tuple[str, Element]

_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(\s*)(<\?xml\s.*?\?>)?", re.DOTALL)
_CORPUS_END = re.compile(rb"(?<=</corpus>)")
_LONGEST_HELD = 200


def local_name(element: Element) -> str:
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def events(source: Source, names: Sequence[str] = ()) -> Iterator[list[Event] | None]:
    """The events of each chunk, and None where a pipe falls silent.

    With `names`, only elements of those local names have events, which saves much time.
    One `<corpus>` may follow another, as in SemCor+OMSTI and in files joined with `cat`.
    """
    document, line = _Document(source.name, names), 1
    try:
        for piece in _pieces(source):
            if not piece:
                yield None
                continue
            if document.root == "corpus" and document.ended and piece.strip():
                yield document.close()
                document = _Document(source.name, names, document.declaration, line)
            yield document.feed(piece)
            line += piece.count(b"\n")
        yield document.close()
    except etree.XMLSyntaxError as error:
        problem = re.sub(r",? line \d+, column \d+$", "", error.msg).strip().splitlines()[0]
        raise InputError(source.name, error.lineno or 1, f"bad XML: {problem}") from None


def _pieces(source: Source) -> Iterator[bytes]:
    """The chunks, cut so that each `</corpus>` ends a piece and no short tag is cut in two."""
    held = b""
    for chunk in source.chunks():
        if not chunk:
            yield chunk
            continue
        chunk, held = held + chunk, b""
        cut = chunk.rfind(b"<", -_LONGEST_HELD)
        if cut >= 0 and b">" not in chunk[cut:]:
            chunk, held = chunk[:cut], chunk[cut:]
        yield from filter(None, _CORPUS_END.split(chunk) if b"</corpus>" in chunk else [chunk])
    if held:
        yield held


def _may_have_long_tag(piece: bytes) -> bool:
    """A tag with too many attributes has several times as many bytes, and none of them is `<`."""
    size = limits.MAX_XML_ATTRIBUTES
    starts = range(0, max(1, len(piece) - size + 1), size)
    return any(piece.find(b"<", start, start + size) < 0 for start in starts)


class _Nothing(etree.Resolver):
    """Where it collects no ids, libxml2 asks for the DTD even though it is told not to load it."""

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        return self.resolve_string("", context)


class _Document:
    """One root and what is around it. A later one starts at `line`, with the first's encoding."""

    def __init__(
        self, source: str, names: Sequence[str], declaration: bytes = b"", line: int = 0
    ) -> None:
        self.source, self.declaration, self._line = source, declaration, line
        self.root, self.ended = "", False
        self._root: Element | None = None
        self._started = self._long_tags = False
        self._outside = 0
        self._parser = etree.XMLPullParser(
            events=("start", "end", "comment", "pi"),
            tag=[etree.Comment, etree.PI, *("{*}" + name for name in names)] if names else None,
            resolve_entities=False,
            no_network=True,
            load_dtd=False,
            collect_ids=False,  # Their table would grow with the file.
        )
        self._parser.resolvers.add(_Nothing())

    def feed(self, piece: bytes) -> list[Event]:
        if not self._started:
            self._started, piece = True, self._begin(piece)
        self._long_tags = self._long_tags or _may_have_long_tag(piece)
        self._parser.feed(piece)
        return self._events()

    def close(self) -> list[Event]:
        if self._line and not self.root:  # Only comments followed the last root.
            self._parser.feed(b"<end/>")
            self._parser.close()
            return [event for event in self._parser.read_events() if not local_name(event[1])]
        self._parser.close()
        return self._events()

    def _begin(self, piece: bytes) -> bytes:
        """Nothing may precede the declaration, so blank lines are moved behind it."""
        start = _DECLARATION.match(piece)
        assert start is not None
        self.declaration = start[2] or self.declaration
        if self._line:
            self._parser.feed(b" ".join(self.declaration.split()) + b" ")
            lines = self._line - 1 + start[0].count(b"\n")
            for done in range(0, lines, 1 << 16):
                self._parser.feed(b"\n" * min(1 << 16, lines - done))
            return piece[start.end() :]
        return start[2] + start[1] + piece[start.end() :] if start[2] else piece

    def _events(self) -> list[Event]:
        found: list[Event] = list(self._parser.read_events())
        root = self._root
        if root is None or root.getnext() is not None or found[-1:] == [("end", root)]:
            self._follow_root(found)
        for _, element in found if self._long_tags else ():
            if len(element.attrib) > limits.MAX_XML_ATTRIBUTES:
                problem = f"an element has more than {limits.MAX_XML_ATTRIBUTES:,} attributes"
                raise InputError(self.source, element.sourceline, problem)
        # With a DTD that it has not read, libxml2 only warns, and drops the entity from attributes.
        for warning in self._parser.feed_error_log:
            if warning.type == etree.ErrorTypes.WAR_UNDECLARED_ENTITY:
                name = warning.message.split("'")[1]
                problem = f"the entity &{name}; is not defined, as esc opens no DTD; write it out"
                raise InputError(self.source, warning.line, problem)
        return found

    def _follow_root(self, found: list[Event]) -> None:
        """Where the root starts and ends, and what stands outside it."""
        for kind, element in found:
            if kind == "start" and self._root is None:
                self._check_root(element)
            elif kind == "end":
                self.ended |= element is self._root
            elif kind != "start" and (self._root is None or self.ended):
                self._outside += 1
                if self._outside > limits.MAX_XML_OUTSIDE:
                    problem = (
                        f"more than {limits.MAX_XML_OUTSIDE:,} comments stand outside the root"
                    )
                    raise InputError(self.source, element.sourceline, problem)

    def _check_root(self, root: Element) -> None:
        self._root, self.root = root, local_name(root)
        if self._line and self.root != "corpus":
            raise InputError(self.source, root.sourceline, f"<{self.root}> follows the root")
        declarations = root.getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            problem = "the DOCTYPE declares entities, which esc does not expand; write them out"
            raise InputError(self.source, root.sourceline, problem)
