"""Several labels for one text: a shared network, linear weights and joint decoding."""
