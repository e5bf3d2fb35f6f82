"""Corpora to checkpoints. Installed as `esc_cli.training`."""
