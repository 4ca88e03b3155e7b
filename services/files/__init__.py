"""Files to rows and documents, and back."""
