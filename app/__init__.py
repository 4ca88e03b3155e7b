"""The ways in: HTTP, commands and the console."""
