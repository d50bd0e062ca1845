"""Train a CTC head for a new language on a frozen encoder. `run.adapt` does it all."""
