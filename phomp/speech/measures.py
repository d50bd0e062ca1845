"""The names of the sparsity measures, apart from their arithmetic so that a page loads quickly."""

MEASURES = {
    "h_unigram": "unigram entropy",
    "h_bigram": "bigram entropy",
    "zipf_slope": "Zipf slope",
    "ttr": "type-token ratio",
    "hlr": "hapax ratio",
    "tpm": "tail probability mass",
    "gini": "Gini coefficient",
    "awl": "mean word length",
}
