"""The frozen encoder, and the features that its layers give."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from phomp.core.checkpoints import Checkpoint, locate
from phomp.core.errors import PhompError
from phomp.core.hub import ModelKind, load_unshared
from phomp.core.progress import Progress
from phomp.speech.fast_encoder import speed_up_encoder
from phomp.speech.languages import adapter_files, adapter_languages, choose_adapter
from phomp.speech.options import DEFAULT_MODEL

_DESCRIPTION = f"a wav2vec 2.0 model, such as {DEFAULT_MODEL}, XLS-R or MMS"
_PIECE_S = 30  # attention is quadratic in length


class Encoder:
    def __init__(self, name: str, language: str | None, progress: Progress) -> None:
        self.checkpoint = locate(name, progress, needs_tokenizer=False)
        if self.checkpoint.settings("config.json").get("model_type") != "wav2vec2":
            raise PhompError(f"{name} cannot be adapted. Choose {_DESCRIPTION}.")
        codes = adapter_languages(self.checkpoint) if language else []
        self._adapter = choose_adapter(self.checkpoint, codes, language) if codes else None
        self._network, self.extractor = self.load(progress)
        self._network.adapter = None
        speed_up_encoder(self._network, "auto")
        self.sample_rate: int = self.extractor.sampling_rate
        self.depth: int = self._network.config.num_hidden_layers
        self.device: torch.device = self._network.device

    def load(self, progress: Progress) -> tuple[Any, Any]:
        """The network as it was saved, without a head, and its feature extractor."""
        files = adapter_files(self._adapter)
        if self._adapter and not self.checkpoint.fetch(files, progress):
            raise PhompError(f"{self.checkpoint.name} lacks {files[0]}. Choose another language.")

        def without_head(checkpoint: Checkpoint, network: Any) -> tuple[Any, Any]:
            if self._adapter:
                network.load_adapter(self._adapter)
            extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(checkpoint.folder)
            return network.base_model, extractor

        # A language's adapter comes with a head, and loads only into a network that has one.
        auto_class = "AutoModelForCTC" if self._adapter else "AutoModel"
        kind = ModelKind(auto_class, _DESCRIPTION, without_head)
        return load_unshared(kind, self.checkpoint, progress)

    def frames(self, samples: np.ndarray) -> int:
        count = self._network._get_feat_extract_output_lengths
        return sum(int(count(len(piece), add_adapter=False)) for piece in self._pieces(samples))

    def keep(self, depth: int) -> None:
        """Drop the layers above this one."""
        del self._network.encoder.layers[depth:]

    @torch.no_grad()
    def hear(self, samples: np.ndarray, layers: Sequence[int]) -> Tensor:
        """Shape (layers, frames, width): what the network would give if it ended at each layer."""
        stack, outputs = self._network.encoder, []
        hooks = [
            stack.layers[layer - 1].register_forward_hook(lambda *call: outputs.append(call[2][0]))
            for layer in layers
        ]
        for piece in self._pieces(samples):
            inputs = self.extractor(piece, sampling_rate=self.sample_rate, return_tensors="pt")
            self._network(inputs.input_values.to(self.device))
        for hook in hooks:
            hook.remove()
        states = torch.stack([torch.cat(outputs[n :: len(layers)]) for n in range(len(layers))])
        return stack.layer_norm(states) if self._network.config.do_stable_layer_norm else states

    def _pieces(self, samples: np.ndarray) -> list[np.ndarray]:
        return np.array_split(samples, -(-len(samples) // (_PIECE_S * self.sample_rate)))
