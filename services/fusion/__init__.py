"""One decision from several classifiers, each seen as a noisy channel (Seo and Lee)."""
