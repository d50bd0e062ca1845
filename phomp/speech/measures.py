"""The names of the sparsity measures, apart from their arithmetic so that a page loads quickly."""

MEASURES = {
    "h_unigram": "Unigram entropy",
    "h_bigram": "Bigram entropy",
    "zipf_slope": "Zipf slope",
    "ttr": "Type-token ratio",
    "hlr": "Hapax ratio",
    "tpm": "Tail probability mass",
    "gini": "Gini coefficient",
    "awl": "Mean word length",
}
