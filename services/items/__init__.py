"""The items that a fusion learns from: what each source said, and the true labels."""
