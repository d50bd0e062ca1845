"""People's judgments of minimal pairs."""
