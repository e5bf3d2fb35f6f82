"""The errors that a user can cure. The command line prints each as one line."""

from __future__ import annotations

import re

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(message: str) -> str:
    """On one line, with characters that would command a terminal spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], message)


class EscError(Exception):
    """Base of all errors that esc raises on purpose."""


class InputError(EscError):
    """A file that cannot be read as what it should be."""

    def __init__(self, source: str, line: int | None, problem: str) -> None:
        super().__init__(source, line, problem)
        self.source, self.line, self.problem = source, line, problem

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return f"{place}: {self.problem}"


class ModelError(EscError):
    """A model folder or checkpoint that cannot be used."""


class DeviceError(EscError):
    """The device that was asked for does not work."""


class OutOfMemoryError(DeviceError):
    """A batch did not fit the device."""


class MissingExtraError(EscError):
    """An optional part of esc is not installed."""

    def __init__(self, package: str | None, extra: str) -> None:
        super().__init__(
            f"this needs {package}, which is not installed; "
            f'in a clone of esc, run: pip install ".[{extra}]"'
        )
