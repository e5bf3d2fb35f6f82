"""Raw text to sentences, lemmas and multiword targets."""
