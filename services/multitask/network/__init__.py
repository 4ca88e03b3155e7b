"""The convolutional network, in numpy and numba."""
