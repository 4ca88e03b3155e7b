"""Texts to terms and tokens, written once for every model."""
