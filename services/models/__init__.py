"""The life cycle that every kind of model shares: train, version, evaluate, export."""
