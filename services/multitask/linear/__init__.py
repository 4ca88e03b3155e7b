"""Linear weights over words, phrases and character n-grams."""
