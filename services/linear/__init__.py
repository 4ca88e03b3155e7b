"""Sparse rows, and the one linear solver that every method uses."""
