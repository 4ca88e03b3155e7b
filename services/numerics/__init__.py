"""What the methods compute with: kernels, vector lanes, threads, folds and small formulas."""
