"""`python -m esc_cli`, which `torchrun -m` needs."""

from esc_cli.cli import main

main()
