"""The `termsift` command."""
