"""One thin Click module a command. Each imports the heavy parts only when it runs."""
