"""The service's own filters and classifiers as sources of a fusion."""
