"""Sifting a corpus: one function over its shards, on local processes or on a Dask cluster."""
