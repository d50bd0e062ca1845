"""What an evaluation comes to, in plain words."""

from typing import NamedTuple

from phomp.speech.evaluation.result import Evaluation

FEWEST_CLIPS = 10
USABLE_BELOW = {"wer": 50, "cer": 25}
_SATURATED_WER = 80
_MMS = (
    "For real work, adapt facebook/mms-1b-all, which is for non-commercial use only "
    "(CC BY-NC 4.0); wav2vec2-base is the quick trial."
)


class Advice(NamedTuple):
    decoder: str
    sentences: list[str]


def advise(found: Evaluation) -> Advice:
    fair = [name for name in found.decoders if not (found.tainted and name == "custom")]
    rate = found.main_rate
    lowest = min(found.rate(name, rate).value for name in fair)
    is_usable = lowest < USABLE_BELOW[rate]
    if rate == "wer" and lowest >= _SATURATED_WER:
        rate = "cer"  # with nearly every word wrong, only letters tell decoders apart
    best = min(fair, key=lambda name: found.rate(name, rate).value)
    own, label = found.rate(best, rate), rate.upper()
    has_enough = len(found.scored) >= FEWEST_CLIPS
    interval = f" ({own.low:.1f} to {own.high:.1f})" if has_enough else ""
    figure = f"{label} {own.value:.1f}%{interval}"
    tied = [n for n in fair if n != best and not found.change(best, n, rate).high < 0]

    if not is_usable:
        unit = "words" if found.main_rate == "wer" else "characters"
        said = [
            f"No decoder is usable yet: the best makes {lowest:.0f} errors in 100 {unit}.",
            f"The least bad is {best}, with {figure}.",
        ]
    elif not has_enough or "greedy" in tied:
        said = [f"No decoder is clearly better than greedy. The lowest is {best}, with {figure}."]
    else:
        said = [f"Use {best}: {figure}."]
    if not has_enough:
        said.append(f"With fewer than {FEWEST_CLIPS} clips, the data cannot tell decoders apart.")
    else:
        if best != "greedy" and "greedy" not in tied:
            gain = found.change("greedy", best, rate)
            said.append(
                f"That is {gain.value:.1f} points below greedy ({gain.low:.1f} to {gain.high:.1f})."
            )
        if tied:
            others = " or ".join(filter(None, [", ".join(tied[:-1]), tied[-1]]))
            said.append(f"The data cannot tell it apart from {others}.")
    if found.tainted:
        said.append("The ready-made model has seen these sentences, so custom does not count.")
    if not is_usable:
        said.append(
            "More transcribed speech and more text will help."
            if found.is_quick_trial
            else "Check that the model is for this language, or adapt one to it."
        )
    if not is_usable or found.is_quick_trial:
        said.append(_MMS)
    return Advice(best, said)
