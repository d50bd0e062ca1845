"""Run token sequences as a prefix tree, so that what they share is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

Tokens = tuple[int, ...]

_NODES_IN_BLOCK = 32


class Blocks(NamedTuple):
    """For each run of nodes in a tree, the nodes that it may attend to."""

    keys: Tensor
    """Shape (blocks, keys): node numbers."""
    mask: Tensor
    """Shape (blocks, 1, nodes in a block, keys): 0 for the node and its ancestors, else -inf."""


@dataclass
class Tree:
    """A prefix tree in depth-first order. A sequence's last token is predicted but never fed."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[Tokens, list[int]] = field(default_factory=dict)
    """For each sequence, the nodes that predict its second token, its third, and so on."""

    def round_up(self) -> None:
        """Add idle nodes. oneDNN compiles anew for each size, which costs more than one pair."""
        idle = [0] * (-len(self.tokens) % (4 if len(self.tokens) < 48 else 16))
        self.tokens += idle
        self.depths += idle

    def blocks(self, device: torch.device) -> Blocks:
        """A run of nodes needs only itself and its first node's ancestors: no square mask."""
        depth = max(self.depths)
        size = min(max(_NODES_IN_BLOCK, depth), len(self.tokens))
        nodes = np.arange(len(self.tokens) + -len(self.tokens) % size)
        # In depth-first order a node's descendants are the nodes from it to its `last`.
        last = nodes.copy()
        for path in self.paths.values():
            last[path] = np.maximum(last[path], path[-1])
        queries = nodes.reshape(-1, size)
        ancestors = [np.flatnonzero(last[:first] >= first) for first in queries[:, 0]]
        keys = np.full((len(queries), size + max(map(len, ancestors))), -1)
        keys[:, :size] = queries
        for row, found in zip(keys, ancestors, strict=True):
            row[size : size + len(found)] = found
        query, key = queries[:, :, None], keys[:, None, :]
        visible = (key >= 0) & (key <= query) & (query <= last[key])
        mask = np.where(visible, np.float32(0), np.float32("-inf"))[:, None]
        keys = keys.clip(0, len(self.tokens) - 1)
        return Blocks(torch.from_numpy(keys).to(device), torch.from_numpy(mask).to(device))


def pack(sequences: Sequence[Tokens], nodes: int) -> Iterator[Tree]:
    """Trees of about this many nodes; long sequences make larger ones.

    >>> [tree.tokens for tree in pack([(0, 1, 2, 9), (0, 1, 3, 9)], nodes=8)]
    [[0, 1, 2, 3]]
    """
    tree = Tree()
    previous: Tokens = ()
    path: list[int] = []
    for sequence in sorted(set(sequences), key=lambda tokens: tokens[:-1]):
        fed = sequence[:-1]
        shared = len(commonprefix([previous, fed]))
        if tree.tokens and len(tree.tokens) + len(fed) - shared > max(nodes, 2 * shared):
            yield tree
            tree, shared = Tree(), 0
        start = len(tree.tokens)
        tree.tokens.extend(fed[shared:])
        tree.depths.extend(range(shared, len(fed)))
        path = path[:shared] + list(range(start, len(tree.tokens)))
        tree.paths[sequence], previous = path, fed
    if tree.tokens:
        yield tree


def tree_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    *,
    blocks: Blocks,
    scaling: float | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """Attention for transformers' `AttentionInterface`; inputs are (1, heads, nodes, width)."""
    _, heads, nodes, width = query.shape
    count, _, size, _ = blocks.mask.shape

    def gathered(states: Tensor) -> Tensor:
        rows = states[0].transpose(0, 1).index_select(0, blocks.keys.flatten())
        return rows.unflatten(0, blocks.keys.shape).transpose(1, 2)

    padded = pad(query[0].transpose(0, 1), (0, 0, 0, 0, 0, count * size - nodes))
    output = scaled_dot_product_attention(
        padded.unflatten(0, (count, size)).transpose(1, 2),
        gathered(key),
        gathered(value),
        attn_mask=blocks.mask,
        scale=scaling,
        enable_gqa=key.shape[1] != heads,
    )
    return output.transpose(1, 2).reshape(1, -1, heads, width)[:, :nodes], None
