"""What the XML formats share: markup that passes through, and attributes that are added."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from esc_cli import limits
from esc_cli.document import Markup, Sentence
from esc_cli.errors import InputError
from esc_cli.formats.results import Spelling
from esc_cli.formats.values import as_strings
from esc_cli.io.xml_events import Element, local_name

SPELLING = Spelling("sense confidence fit ranking skipped", " ")
XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNUSUAL = re.compile('[&<>"\x00-\x1f\ud800-\uffff]')
"""Text without these needs no change anywhere."""
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


class XmlSource(ABC):
    """The XML that a sentence was read from."""

    @abstractmethod
    def annotated(self, sentence: Sentence, top_k: int) -> str:
        """The same XML with the sentence's senses."""


def legal(text: str) -> str:
    return _ILLEGAL.sub("\ufffd", text)


def escaped(text: str) -> str:
    return legal(text).translate(_IN_TEXT) if _UNUSUAL.search(text) else text


def start_tag(name: str, attributes: Mapping[str, str]) -> str:
    if _UNUSUAL.search("".join(attributes.values())):
        attributes = {key: legal(one).translate(_IN_ATTRIBUTE) for key, one in attributes.items()}
    pairs = '" '.join(map('="'.join, attributes.items()))
    return f'<{name} {pairs}">' if attributes else f"<{name}>"


def own_attributes(fields: Mapping[str, Any] | None, *taken: str) -> dict[str, str]:
    """Users' fields from any format as attributes."""
    return as_strings(fields, ("xmlns", *taken), _attribute_name) if fields else {}


def _attribute_name(name: str) -> str:
    if name in ("xml:lang", "xml:base"):
        return name
    name = re.sub(
        r"[^-.0-9A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]",
        "_",
        name,
    )
    return name if name and name[0] not in "-.0123456789" else f"_{name}"


def qualified_name(element: Element) -> str:
    return f"{element.prefix}:{local_name(element)}" if element.prefix else local_name(element)


def attributes_of(element: Element) -> dict[str, str]:
    """By the names that the file has for them, such as `xml:lang`."""
    attributes = dict(element.items())
    if "{" not in "".join(attributes):
        return attributes
    prefixes = {f"{{{uri}": prefix for prefix, uri in element.nsmap.items() if prefix}
    prefixes[XML_NAMESPACE[:-1]] = "xml"
    parts = ((*name.rpartition("}"), value) for name, value in attributes.items())
    return {f"{prefixes[uri]}:{name}" if uri else name: value for uri, _, name, value in parts}


def declarations_of(element: Element, inherited: bool) -> dict[str, str]:
    """The element's namespace declarations, and if asked those of the elements around it."""
    parent = None if inherited else element.getparent()
    known = {} if parent is None else parent.nsmap
    return {
        f"xmlns:{prefix}" if prefix else "xmlns": uri
        for prefix, uri in element.nsmap.items()
        if known.get(prefix) != uri
    }


class Frame:
    """Turns events back into XML, and frees their elements."""

    def __init__(self, source: str, kind: str) -> None:
        self.source, self.kind = source, kind
        self.depth = 0
        self._last: Element | None = None
        self._last_is_open = False

    def passed(self, element: Element, is_open: bool = False) -> None:
        self._last, self._last_is_open = element, is_open

    def text_before(self) -> str:
        """The text since the last tag, which is whole only once the next tag is seen."""
        last, self._last = self._last, None
        if last is None:
            return ""
        text = last.text if self._last_is_open else last.tail
        if not self._last_is_open and (parent := last.getparent()) is not None:
            parent.remove(last)
        return text or ""

    def markup(self, kind: str, element: Element) -> Markup:
        self.passed(element, is_open=kind == "start")
        if kind == "start":
            return self._start(element)
        if kind == "end":
            self.depth -= 1
            tag = f"</{qualified_name(element)}>"
            return Markup(tag) if self.depth else Markup(tag + "\n", "close")
        xml = f"<!--{element.text or ''}-->" if kind == "comment" else _instruction(element)
        return Markup(xml if self.depth else xml + "\n")

    def _start(self, element: Element) -> Markup:
        self.depth += 1
        if self.depth > limits.MAX_XML_DEPTH:
            problem = f"elements are nested more than {limits.MAX_XML_DEPTH} deep"
            raise InputError(self.source, element.sourceline, problem)
        # A corpus may be written under the root of another, which declares none of its prefixes.
        declared = declarations_of(element, self.depth == 2 and self.kind == "xml")
        tag = start_tag(qualified_name(element), declared | attributes_of(element))
        if self.depth > 1:
            return Markup(tag)
        doctype = element.getroottree().docinfo.doctype
        return Markup(f"{doctype}\n{tag}" if doctype else tag, "open", self.kind, self.source)


def _instruction(element: Any) -> str:
    return f"<?{element.target} {element.text}?>" if element.text else f"<?{element.target}?>"
