"""One module a file format: its reader and its writer."""
