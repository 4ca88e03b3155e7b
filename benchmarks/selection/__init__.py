"""Choosing documents: the circle experiment, labelling, reviews, subsets and speed."""
