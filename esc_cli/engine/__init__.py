"""From sentences and candidate senses to decisions."""
