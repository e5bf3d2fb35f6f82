#!/usr/bin/env bash
# Check and time the CUDA path. Run from the project's root, on a machine with a GPU.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

esc annotate examples/corpus.data.xml --device cuda -f key
pytest -m cuda tests/test_{engine,export,training,accuracy}.py
python benchmarks/accuracy.py --part modes --device cuda
python benchmarks/accuracy.py --part modes --device cuda -m large
python benchmarks/accuracy.py --part modes --device cpu
python benchmarks/bart_stand_in.py "$scratch" --precision float32
python benchmarks/speed.py "$scratch/float32" --device cuda
