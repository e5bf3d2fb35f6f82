"""Checkpoints to model folders. Installed as `esc_cli.export`."""
