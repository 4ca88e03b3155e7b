"""A model of one stream of symbols: its members, their tables, and how they are mixed."""
