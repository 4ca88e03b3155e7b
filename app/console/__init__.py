"""The web pages: static files that call the public API."""
