"""Choosing documents: what to label next, and the smallest training set that is enough."""
