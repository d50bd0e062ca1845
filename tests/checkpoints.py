"""Tiny random checkpoints, for architectures whose real models are too large for a test."""

import json

import tokenizers
import torch
import transformers
from safetensors.torch import save_file

from phomp.core.paths import ASSETS

MMS_ALPHABETS = {"eng": "abcdefghijklmnopqrstuvwxyz'", "tur": "abcçdeğıijklmnoö", "rus": "абвгд"}
_SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
}
_SMALL_ENCODER = {**_SMALL, "conv_dim": [16] * 7, "num_conv_pos_embedding_groups": 4}


def causal(kind, folder):
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train([str(ASSETS / "english.txt")], 2500, special_tokens=["<s>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, bos_token="<s>", eos_token="<s>"
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        **_SMALL,
        num_key_value_heads=2,
        vocab_size=2560,
        max_position_embeddings=256,
        initializer_range=0.2,
        bos_token_id=0,
        eos_token_id=0,
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


def ctc(kind, folder):
    vocabulary = {token: index for index, token in enumerate([*"abc|", "[UNK]", "[PAD]"])}
    _save_tokenizer(folder, vocabulary, pad_token="[PAD]", unk_token="[UNK]")
    if kind == "wav2vec2-bert":
        transformers.SeamlessM4TFeatureExtractor().save_pretrained(folder)
    else:
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    config = transformers.AutoConfig.for_model(kind, **_SMALL_ENCODER, vocab_size=6, pad_token_id=5)
    torch.manual_seed(0)
    transformers.AutoModelForCTC.from_config(config).save_pretrained(folder)
    return str(folder)


def mms(folder):
    vocabularies = {
        code: {token: n for n, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *letters])}
        for code, letters in MMS_ALPHABETS.items()
    }
    _save_tokenizer(folder, vocabularies, target_lang="eng")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    torch.manual_seed(0)
    for code in reversed(vocabularies):
        config = transformers.Wav2Vec2Config(
            **_SMALL_ENCODER,
            vocab_size=len(vocabularies[code]),
            adapter_attn_dim=4,
            do_stable_layer_norm=True,
            feat_extract_norm="layer",
            initializer_range=1.0,
        )
        network = transformers.Wav2Vec2ForCTC(config)
        adapter = {name: weight.data for name, weight in network._get_adapters().items()}
        save_file(adapter, folder / f"adapter.{code}.safetensors")
    network.save_pretrained(folder)
    return str(folder)


def _save_tokenizer(folder, vocabulary, **options):
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", **options).save_pretrained(folder)
