"""What training takes from `export/`, which type checkers and Python know by different names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from export import checkpoint, folder, networks, reading, restore
else:
    from esc_cli.export import checkpoint, folder, networks, reading, restore

__all__ = ["checkpoint", "folder", "networks", "reading", "restore"]

Checkpoint = checkpoint.Checkpoint
Network = networks.Network
