"""Bytes in and out: sources, atomic files, and XML and JSON events."""
