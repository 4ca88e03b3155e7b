"""The service as a whole: filters over HTTP, memory, growth, and every interface."""
