"""The Python API. Run from the project's root: python examples/api.py"""

from esc_cli import Annotator

annotator = Annotator(top_k=2)

for sentence in annotator.text("The bank lent her money. She rowed along the river bank."):
    for target in sentence.targets:
        print(target.lemma, target.sense, f"{target.confidence:.2f}")

for sentence in annotator.file("examples/corpus.data.xml"):
    print(sentence.id, [choice.sense.gloss for choice in sentence.targets[0].ranking])
