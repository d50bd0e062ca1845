"""A head that trains quickly, and whose weights fit transformers' own adapter and output layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Dropout = Callable[[Tensor], Tensor]

_KERNEL = 3  # transformers pads by one frame, so only this size keeps the number of frames
_BLANK_BIAS = 3.0  # from 0, training mostly sticks where a letter plays the blank


def _unchanged(states: Tensor) -> Tensor:
    return states


class Head(nn.Module):
    """Gated convolutions and an output layer, over features that are standardised first."""

    mean: Tensor
    spread: Tensor

    def __init__(
        self,
        moments: tuple[Tensor, Tensor],
        labels: int,
        convolutions: int,
        random: torch.Generator,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", moments[0])
        self.register_buffer("spread", moments[1])
        inputs = width = len(self.mean)
        if convolutions:
            width = 128 if inputs != 128 else 160  # transformers projects only to another width
            self.projection, self.norm = _linear(inputs, width, random), nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(
            _linear(_KERNEL * width, 2 * width, random) for _ in range(convolutions)
        )
        self.output = _linear(width, labels, random)
        self.output.bias.data[0] = _BLANK_BIAS
        self.to(self.mean.device)

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def forward(self, states: Tensor, dropout: Dropout = _unchanged) -> Tensor:
        """Log-probabilities, (frames, labels), of standardised features, (frames, width)."""
        if self.convolutions:
            states = dropout(self.norm(self.projection(states)))
        for convolution in self.convolutions:
            padded = nn.functional.pad(states, (0, 0, 1, 1))
            windows = torch.cat([padded[:-2], states, padded[2:]], dim=1)
            values, gates = convolution(windows).chunk(2, dim=1)
            # Doubled, since a gate starts half open.
            states = dropout((values + 2 * states) * gates.sigmoid())
        return self.output(states).float().log_softmax(dim=1)

    def settings(self) -> dict[str, int | bool]:
        """For a `Wav2Vec2Config`."""
        return {
            "vocab_size": self.output.out_features,
            "add_adapter": bool(self.convolutions),
            "num_adapter_layers": len(self.convolutions),
            "output_hidden_size": self.output.in_features,
            "adapter_kernel_size": _KERNEL,
            "adapter_stride": 1,
        }

    @torch.no_grad()
    def weights(self) -> dict[str, Tensor]:
        """For a `Wav2Vec2ForCTC`, with the standardisation and the skip connections folded in."""
        first = self.projection if self.convolutions else self.output
        scaled = first.weight / self.spread
        folded = (scaled, first.bias - scaled @ self.mean)
        layers: dict[str, tuple[Tensor, Tensor]] = {"lm_head": folded}
        if self.convolutions:
            layers = {
                "wav2vec2.adapter.proj": folded,
                "wav2vec2.adapter.proj_layer_norm": (self.norm.weight, self.norm.bias),
                "lm_head": (self.output.weight, self.output.bias),
            }
        for index, convolution in enumerate(self.convolutions):
            matrix, bias = convolution.parameters()
            kernel = matrix.unflatten(1, (_KERNEL, -1)).transpose(1, 2).clone()
            kernel[:, :, 1].diagonal().add_(2)
            layers[f"wav2vec2.adapter.layers.{index}.conv"] = (kernel, bias)
        return {
            f"{name}.{part}": tensor.detach().contiguous()
            for name, tensors in layers.items()
            for part, tensor in zip(("weight", "bias"), tensors, strict=True)
        }


def _linear(inputs: int, outputs: int, random: torch.Generator) -> nn.Linear:
    """Drawn from the run's own generator: other threads share torch's."""
    layer = nn.Linear(inputs, outputs)
    nn.init.uniform_(layer.weight, -(inputs**-0.5), inputs**-0.5, generator=random)
    nn.init.zeros_(layer.bias)
    return layer
