"""What training takes from `export/`, which type checkers and Python know by different names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from export import checkpoint, families, folder, lora, networks, ranges, reading, restore
else:
    from esc_cli.export import (
        checkpoint,
        families,
        folder,
        lora,
        networks,
        ranges,
        reading,
        restore,
    )

__all__ = ["checkpoint", "families", "folder", "lora", "networks", "ranges", "reading", "restore"]

Checkpoint = checkpoint.Checkpoint
Network = networks.Network
