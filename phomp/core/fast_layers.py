"""Layers that run on oneDNN, which is twice as fast as PyTorch's default on AMD."""

import platform

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_TYPICAL_ROWS = 1024


class FastLinear(nn.Module):
    """A linear layer for inference, in its weight's precision, with an exact GELU if asked.

    A packed one is faster but has no `weight` to read.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor | None, *, pack: bool, gelu: bool = False
    ) -> None:
        super().__init__()
        self.bias = bias
        self._dtype, self._gelu = weight.dtype, gelu
        self._on_onednn = has_onednn(weight.device)
        if pack and self._on_onednn:
            self._matrix = torch.ops.mkldnn._reorder_linear_weight(
                weight.contiguous(), _TYPICAL_ROWS
            )
        else:
            self.weight = self._matrix = weight.contiguous()

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self._dtype)
        if self._on_onednn:
            then = "gelu" if self._gelu else "none"
            return torch.ops.mkldnn._linear_pointwise(
                inputs, self._matrix, self.bias, then, [], "none"
            )
        outputs = nn.functional.linear(inputs, self._matrix, self.bias)
        return nn.functional.gelu(outputs) if self._gelu else outputs


def has_onednn(device: torch.device) -> bool:
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and on_x86 and torch.backends.mkldnn.is_available()


def has_bfloat16() -> bool:
    """Whether the processor has it: oneDNN would also emulate it, slowly."""
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def speed_up(module: nn.Module, *, pack: bool) -> None:
    """Swap a network's layers, in place, for faster ones that compute the same."""
    for name in [name for name, _ in module.named_children()]:
        child = getattr(module, name)
        if type(child) is nn.Linear:
            setattr(module, name, FastLinear(child.weight, child.bias, pack=pack))
        elif type(child) is Conv1D and pack:
            setattr(module, name, FastLinear(child.weight.T, child.bias, pack=True))
        elif type(child) is NewGELUActivation:
            setattr(module, name, nn.GELU(approximate="tanh"))
        else:
            speed_up(child, pack=pack)
