"""Multi-task classifiers against scikit-learn, fastText and PyTorch."""
