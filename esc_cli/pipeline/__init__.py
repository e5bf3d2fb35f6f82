"""The stages between a reader and a writer."""
