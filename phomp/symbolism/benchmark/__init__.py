"""The phonestheme benchmark: score a set of pairs, summarise it and compare models."""
