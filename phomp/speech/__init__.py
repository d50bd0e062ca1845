"""From a recording to CTC transcripts and their error rates."""
