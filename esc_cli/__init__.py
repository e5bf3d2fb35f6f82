"""Tag each word of a corpus with its dictionary sense."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from esc_cli.annotator import Annotator
    from esc_cli.document import Choice, Sentence, Target
    from esc_cli.errors import EscError
    from esc_cli.formats.rows import records
    from esc_cli.inventory.base import Sense

__version__ = "0.1.0"
__all__ = ["Annotator", "Choice", "EscError", "Sense", "Sentence", "Target", "records"]

_HOMES = {
    "Annotator": "annotator",
    "EscError": "errors",
    "Sense": "inventory.base",
    "records": "formats.rows",
}


def __getattr__(name: str) -> object:
    """The names load on first use, so that `esc --help` does not wait for ONNX Runtime."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'document')}"), name)
