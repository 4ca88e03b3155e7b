"""The text format in which n-gram models travel between toolkits."""
