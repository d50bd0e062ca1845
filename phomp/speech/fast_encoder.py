"""A faster forward pass for wav2vec2 and HuBERT encoders on x86 processors."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from phomp.core.fast_layers import FastLinear, has_bfloat16, has_onednn
from phomp.speech.options import Precision

_ARCHITECTURES = {"wav2vec2", "hubert"}
_FRAMES_AT_ONCE = 64  # so that the first convolutions' output stays in the cache


def speed_up_encoder(encoder: Any, precision: Precision) -> None:
    """Swap layers in place, for inference. Norms and the sums between layers stay in float32."""
    config = encoder.config
    if config.model_type not in _ARCHITECTURES or not has_onednn(encoder.device):
        return
    if {config.hidden_act, config.feat_extract_activation} != {"gelu"}:
        return
    dtype = torch.bfloat16 if precision == "auto" and has_bfloat16() else torch.float32
    encoder.feature_extractor = _Convolutions(encoder.feature_extractor.conv_layers, dtype)
    positions = encoder.encoder.pos_conv_embed
    positions.conv = _PackedConvolution(positions.conv)
    for layer in encoder.encoder.layers:
        attention, feed_forward = layer.attention, layer.feed_forward
        for name in ("q_proj", "k_proj", "v_proj", "out_proj"):
            setattr(attention, name, _fast(getattr(attention, name), dtype))
        feed_forward.intermediate_dense = _fast(feed_forward.intermediate_dense, dtype, gelu=True)
        feed_forward.intermediate_act_fn = nn.Identity()
        feed_forward.output_dense = _fast(feed_forward.output_dense, dtype)


def _fast(layer: Any, dtype: torch.dtype, *, gelu: bool = False) -> FastLinear:
    """A linear layer, or a convolution as one over its windows."""
    weight = layer.weight.detach()
    matrix = weight.transpose(1, 2).flatten(1) if weight.ndim == 3 else weight
    bias = None if layer.bias is None else layer.bias.detach().to(dtype)
    return FastLinear(matrix.to(dtype), bias, pack=True, gelu=gelu)


class _Convolutions(nn.Module):
    """The feature encoder as matrix products, a stretch of time at once."""

    def __init__(self, layers: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype, self._first = dtype, layers[0]
        self._windows = [(layer.conv.kernel_size[0], layer.conv.stride[0]) for layer in layers]
        norms = [getattr(layer, "layer_norm", None) for layer in layers]
        self._norms = [norm if isinstance(norm, nn.LayerNorm) else None for norm in norms]
        self._later = [
            _fast(layer.conv, dtype, gelu=norm is None)
            for layer, norm in zip(layers[1:], norms[1:], strict=True)
        ]
        self._field, self._hop = 1, 1
        for size, stride in self._windows:
            self._field, self._hop = self._field + (size - 1) * self._hop, self._hop * stride

    def forward(self, clips: Tensor) -> Tensor:
        return torch.stack([self._encode(samples) for samples in clips]).transpose(1, 2)

    def _encode(self, samples: Tensor) -> Tensor:
        products = [self._first_product(samples), *self._later]
        step, pieces = _FRAMES_AT_ONCE * self._hop, []
        for start in range(0, len(samples) - self._field + 1, step):
            states = samples[start : start + step - self._hop + self._field, None]
            for product, norm, window in zip(products, self._norms, self._windows, strict=True):
                rows = states.unfold(0, *window).transpose(1, 2).flatten(1).contiguous()
                states = product(self._in_two_parts(rows) if product is products[0] else rows)
                if norm:
                    states = nn.functional.gelu(norm(states.float())).to(self._dtype)
            pieces.append(states)
        return torch.cat(pieces).float()

    def _first_product(self, samples: Tensor) -> FastLinear:
        conv, norm = self._first.conv, self._first.layer_norm
        weight = conv.weight[:, 0].detach().double()
        bias = torch.zeros(len(weight)) if conv.bias is None else conv.bias
        if isinstance(norm, nn.GroupNorm):
            # Each channel's mean and variance over the clip follow from those of the windows.
            rows = samples.unfold(0, *self._windows[0]).double()
            variances = (weight @ rows.T.cov(correction=0) * weight).sum(dim=1)
            weight = weight * (norm.weight / (variances + norm.eps).sqrt())[:, None]
            bias = norm.bias - weight @ rows.mean(dim=0)
        matrix = self._in_two_parts(weight.float(), is_weight=True)
        return FastLinear(matrix, bias.to(self._dtype), pack=False, gelu=not self._norms[0])

    def _in_two_parts(self, values: Tensor, *, is_weight: bool = False) -> Tensor:
        """Samples need more than bfloat16's eight bits, so what rounding loses gets columns too."""
        if self._dtype == torch.float32:
            return values
        rounded = values.to(self._dtype)
        lost = (values - rounded).to(self._dtype)
        return torch.cat([rounded, rounded, lost] if is_weight else [rounded, lost, rounded], dim=1)


class _PackedConvolution(nn.Module):
    """The positional convolution, whose weight would be normalised and packed on each call."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        if parametrize.is_parametrized(conv):
            parametrize.remove_parametrizations(conv, "weight")
        self._bias = conv.bias
        self._shape = ([0, conv.padding[0]], [1, 1], [1, 1], conv.groups)
        weight = conv.weight.detach()[:, :, None].contiguous(memory_format=torch.channels_last)
        self._weight = torch.ops.mkldnn._reorder_convolution_weight(weight, *self._shape)

    def forward(self, states: Tensor) -> Tensor:
        image = states[:, :, None].contiguous(memory_format=torch.channels_last)
        return torch.ops.mkldnn._convolution_pointwise(
            image, self._weight, self._bias, *self._shape, "none", [], ""
        )[:, :, 0]
