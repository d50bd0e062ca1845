"""Write an adapted model as transformers reads it."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import save_file

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.speech.adapt.head import Head
from phomp.speech.adapt.spelling import BOUNDARY

_BLANK, _UNKNOWN = "<pad>", "<unk>"


@contextmanager
def new_folder(path: StrPath) -> Iterator[Path]:
    """Yield a draft that becomes `path` on success. A failure leaves nothing behind."""
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise PhompError(f"{path} exists and is not an empty folder. Choose a new one.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".adapting-", dir=target.parent) as scratch:
            draft = Path(scratch) / "model"  # the scratch folder is readable only by its owner
            draft.mkdir()
            yield draft
            if target.exists():
                target.rmdir()  # Windows renames onto no folder, even an empty one
            draft.rename(target)
    except (OSError, SafetensorError) as error:
        reason = getattr(error, "strerror", error)
        raise PhompError(f"Cannot write {path}: {reason}. Choose another path.") from error


def save_network(folder: Path, encoder: Any, layer: int, head: Head) -> None:
    """The encoder up to a layer, and the head on top."""
    del encoder.encoder.layers[layer:]
    # An earlier head goes, and so does the mask's embedding, which many checkpoints lack.
    encoder.adapter = encoder.masked_spec_embed = None
    encoder.config.update(
        {
            **head.settings(),
            "architectures": ["Wav2Vec2ForCTC"],
            "num_hidden_layers": layer,
            "pad_token_id": 0,
            "bos_token_id": None,
            "eos_token_id": None,
            "mask_time_prob": 0.0,
            "mask_feature_prob": 0.0,
            "layerdrop": 0.0,  # further training would otherwise skip layers of the head
        }
    )
    encoder.config.save_pretrained(folder)
    weights: dict[str, torch.Tensor] = {**encoder.state_dict(prefix="wav2vec2."), **head.weights()}
    on_cpu = {name: weight.cpu().contiguous() for name, weight in weights.items()}
    save_file(on_cpu, folder / "model.safetensors", metadata={"format": "pt"})
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # written as private


def save_processor(folder: Path, extractor: Any, labels: Sequence[str]) -> None:
    tokens = [_BLANK, BOUNDARY, *labels[2:], _UNKNOWN]
    vocabulary = folder / "vocab.json"
    vocabulary.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(
        vocabulary,
        bos_token=None,
        eos_token=None,
        unk_token=_UNKNOWN,
        pad_token=_BLANK,
        word_delimiter_token=BOUNDARY,
    )
    transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(folder)
    extractor.save_pretrained(folder)  # where versions of transformers before 5 look for it
