"""Filters against fastText, LinearSVC and scikit-learn's AdaBoost."""
