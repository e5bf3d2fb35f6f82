"""The score, its slices, and significance."""
