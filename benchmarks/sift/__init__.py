"""`termsift sift` against a fastText script, on a gigabyte of JSON Lines."""
