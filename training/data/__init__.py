"""What is trained on: labelled corpora, an inventory itself, unlabelled text and pairs."""
