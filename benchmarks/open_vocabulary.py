"""open-vocab against greedy and the word 5-gram, also on a language that it was not tuned on.

Usage: python -m benchmarks.open_vocabulary DATA
For each language, α, the letter bonus and the order are chosen on the other four.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import phomp
from benchmarks.speech_sets import english, five_languages
from phomp.speech.error_rates import count_errors
from phomp.speech.language_models import default_english, from_lines
from phomp.speech.lineup import Lineup
from phomp.speech.options import Weights
from phomp.speech.search.tables import OpenVocabulary

ORDERS, BONUSES, ALPHAS = (5, 7, 9), (0, 0.25, 0.5), (0.5, 0.75, 1, 1.25, 1.5, 2)


def letter_errors(speech, texts):
    return np.array(
        [
            count_errors(*pair).character_errors
            for pair in zip(speech.references, texts, strict=True)
        ]
    )


def paired(speech, errors, baseline):
    """The change in CER, with a 95% interval from redrawing clips."""
    lengths, changes = np.array([*map(len, speech.references)]), errors - baseline
    draws = np.random.default_rng(0).integers(len(lengths), size=(2000, len(lengths)))
    low, high = np.percentile(100 * changes[draws].sum(1) / lengths[draws].sum(1), [2.5, 97.5])
    return f"{100 * changes.sum() / lengths.sum():+.1f} ({low:+.1f} to {high:+.1f})"


def report(title, sets, models_of):
    """WER / CER with the default weights. Gives each set's transcripts by decoder."""
    texts, rates = {}, {}
    for speech in sets:
        lineup = Lineup(speech.labels, models_of(speech).by_decoder, Weights())
        heard = [lineup.texts(clip) for clip in speech.clips]
        texts[speech.name] = {name: [each[name] for each in heard] for name in heard[0]}
        rates[speech.name] = [speech.rates(each) for each in texts[speech.name].values()]
    print(f"\n{title:32}", *(f"{name:>14}" for name in heard[0]))
    for name, row in {**rates, "mean": np.mean(list(rates.values()), axis=0)}.items():
        print(f"{name:32}", *(f"{wer:7.1f} /{cer:5.1f}" for wer, cer in row))
    return texts


def grid(speech):
    words = phomp.NgramModel.train(speech.lines)
    for order, bonus in product(ORDERS, BONUSES):
        lm = OpenVocabulary(words, speech.lines, speech.labels, order, bonus)
        for alpha in ALPHAS:
            found = phomp.Decoder(speech.labels, lm, alpha=alpha).decode_batch(speech.clips)
            yield (order, bonus, alpha), letter_errors(speech, [each.text for each in found])


data = Path(sys.argv[1])
sets, languages = list(english(data)), list(five_languages(data))
report("English, the built-in text", sets, lambda speech: default_english(speech.labels))
report("English, text/english.txt", sets, lambda speech: from_lines(speech.lines, speech.labels))
texts = report("Five languages", languages, lambda speech: from_lines(speech.lines, speech.labels))

errors = {speech.name: dict(grid(speech)) for speech in languages}
letters = {speech.name: len("".join(speech.references)) for speech in languages}
print("\nLeft out: order, bonus and α; CER; its change from greedy; from the 5-gram")
for speech in languages:
    own, others = errors[speech.name], [name for name in errors if name != speech.name]
    chosen = min(own, key=lambda key: sum(errors[n][key].sum() / letters[n] for n in others))
    changes = [
        paired(speech, own[chosen], letter_errors(speech, texts[speech.name][name]))
        for name in ("greedy", "5-gram")
    ]
    print(
        speech.name,
        chosen,
        f"{100 * own[chosen].sum() / letters[speech.name]:.1f}",
        *changes,
        sep="  ",
    )
