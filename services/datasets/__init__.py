"""Named sets of documents, and the rules that protect their labels."""
