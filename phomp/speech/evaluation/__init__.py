"""Which decoder serves a corpus best, and how well."""
