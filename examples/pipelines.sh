#!/usr/bin/env bash
# Recipes for the shell. Run from the project's root: bash examples/pipelines.sh
set -euo pipefail

echo "# Annotate and score in one pipe"
esc annotate examples/corpus.data.xml -f key | esc score examples/corpus.gold.key.txt -

echo "# A concordance of one word, sorted by sense"
esc annotate examples/story.txt --lemma bank -f tsv | tail -n +2 | cut -f 2-4,7 | sort -t $'\t' -k 4

echo "# The commonest supersenses of the nouns"
esc annotate examples/story.txt --pos noun -f tsv | tail -n +2 | cut -f 10 | sort | uniq -c | sort -rn

echo "# Your own dictionary"
esc annotate examples/story.txt --inventory examples/dictionary.tsv -f table

echo "# One span that you mark yourself"
echo '{"text": "He plays the bass.", "targets": [{"start": 13, "end": 17}]}' | esc annotate -f jsonl

echo "# Same sense or not"
esc wic examples/pairs.data.txt --gold examples/pairs.gold.txt
