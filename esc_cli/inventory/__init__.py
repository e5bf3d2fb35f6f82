"""Sense inventories: WordNet 3.0 and users' dictionaries."""
