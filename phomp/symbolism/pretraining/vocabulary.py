"""Train a tokenizer for each unit. All fall back on bytes, so no character is unknown."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from phomp.symbolism.phonemes import SEPARATOR, pronounce
from phomp.symbolism.pretraining.settings import Unit
from phomp.symbolism.pretraining.text import STRAIGHT_QUOTES

START = "<|endoftext|>"
START_ID = 0


def as_read(passages: Iterable[str], unit: Unit) -> Iterator[str]:
    """The passages as this unit's tokenizer takes them."""
    return map(pronounce, passages) if unit == "phoneme" else iter(passages)


def train_tokenizer(passages: Iterable[str], unit: Unit, subwords: int) -> Tokenizer:
    tokenizer = _subwords(passages, subwords) if unit == "subword" else _symbols(passages, unit)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(curly, straight) for curly, straight in STRAIGHT_QUOTES.items()]
    )
    return tokenizer


def _subwords(passages: Iterable[str], size: int) -> Tokenizer:
    """Byte-level BPE, as GPT-2's own."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[START],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(passages, trainer)
    return tokenizer


def _symbols(passages: Iterable[str], unit: Unit) -> Tokenizer:
    """A token for each character or phoneme: BPE without merges."""
    counts: Counter[str] = Counter()
    for passage in as_read(passages, unit):
        counts.update(passage.split(SEPARATOR)[:-1] if unit == "phoneme" else passage)
    tokens = [START, *sorted(counts), *(f"<0x{byte:02X}>" for byte in range(256))]
    ids = {token: index for index, token in enumerate(tokens)}
    # With ignore_merges, a phoneme of several characters is looked up whole.
    tokenizer = Tokenizer(models.BPE(ids, [], byte_fallback=True, ignore_merges=unit == "phoneme"))
    if unit == "phoneme":
        tokenizer.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(SEPARATOR)
    tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    tokenizer.add_special_tokens([START])
    return tokenizer
