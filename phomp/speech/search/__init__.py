"""CTC prefix beam search, compiled with Numba."""
