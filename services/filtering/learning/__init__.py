"""From texts and verdicts to weights, with a held-out score for every text."""
