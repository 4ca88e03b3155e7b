"""Answering requests from memory-mapped tables, in a pool of worker processes."""
