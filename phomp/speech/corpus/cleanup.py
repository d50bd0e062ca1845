"""The clean-up of transcripts in section 3.1 of the n-gram paper."""

import regex

# Plain ASCII only, so that a phonetic transcription in square brackets is not taken for a tag.
_META_TAG = regex.compile(r"\[[\w /-]+\]|<[\w /-]+>|\{[\w /-]+\}", regex.ASCII)
_NOT_SPEECH = regex.compile(
    r"[\[<](?:noise|unclear|disfluency|silence|inaudible|laugh(?:s|ter)?|cough|music|unk)[\]>]",
    regex.IGNORECASE,
)
# Inside a word, these marks write length, a click or a glottal stop.
_SYMBOL = regex.compile(r"""[,;"“”„«»‹›<>¿¡…，、；：？！،؛؟]|[:!?](?!\w)|(?<!\w)[:!?]""")
_BRACKET = regex.compile(r"[\p{Ps}\p{Pe}]")


def without_noise_tags(sentence: str) -> str:
    """Other brackets may hold speech, so only the usual tags go.

    >>> without_noise_tags("[Noise] ba <disfluency> [di]")
    'ba [di]'
    """
    return " ".join(_NOT_SPEECH.sub(" ", sentence).split())


def clean_as_paper(sentence: str) -> str:
    """Without meta tags, brackets, commas, question marks and such. Case and full stops stay.

    >>> clean_as_paper("Well,  [noise] is it (really) Ma:ra's? Yes [laugh].")
    "Well is it really Ma:ra's Yes."
    """
    words = _SYMBOL.sub(" ", _BRACKET.sub("", _META_TAG.sub(" ", sentence))).split()
    return " ".join(words).replace(" .", ".")
