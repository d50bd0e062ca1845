"""What both halves of phomp share: errors, files, model loading and n-grams."""
