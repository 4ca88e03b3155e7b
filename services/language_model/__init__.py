"""Language models: chains of hyperedges, smoothed by Kneser-Ney and mixed."""
