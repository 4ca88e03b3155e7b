"""Applying the selection methods to stored datasets."""
