"""Fusion against voting, the best source, Dawid-Skene and a scikit-learn stacker."""
