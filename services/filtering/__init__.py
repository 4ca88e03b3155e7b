"""Filters: for each topic, a list of terms with confidences."""
