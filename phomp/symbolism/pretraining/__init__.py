"""Train a tokenizer and a GPT-2 that reads subwords, characters or phonemes."""
