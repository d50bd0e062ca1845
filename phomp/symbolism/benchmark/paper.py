"""The figures of Inagaki, Kando and Takamichi, from their Table 4."""

from functools import cache

import pandas as pd

from phomp.core.paths import ASSETS

PEOPLE = "People (paper)"
PYTHIA = "Pythia-1B (paper)"
PRETRAINED = {
    "pythia_1b": PYTHIA,
    "qwen2.5_3b": "Qwen2.5-3B (paper)",
    "llama3.2_1b": "Llama3.2-1B (paper)",
    "llama3.2_3b": "Llama3.2-3B (paper)",
    "llama3.1_8b": "Llama3.1-8B (paper)",
}
TOKENIZERS = {
    "gpt2_subword": "Subword GPT-2 (paper)",
    "gpt2_character": "Character GPT-2 (paper)",
    "gpt2_phoneme": "Phoneme GPT-2 (paper)",
}
GPT2_WEIGHTS = 85_056_000
"""Of the smallest GPT-2, without embeddings. The paper names no size."""
GPT2_STEPS = 400_000
MEASURE_CORRELATIONS = {("sentence", "word_alone"): 0.856, ("gloss", "word_alone"): 0.113}
"""For its subword GPT-2, from section 3.2.1."""


@cache
def gloss_scores() -> pd.DataFrame:
    """A row for each of the 22 phonesthemes on which its people did best."""
    table = pd.read_csv(ASSETS / "papers" / "phonesthemes_table4.csv", index_col="phonestheme")
    return table.rename(columns={"human": PEOPLE, **PRETRAINED, **TOKENIZERS})
