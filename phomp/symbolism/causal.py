"""Token log-probabilities under a causal language model: the one place that runs one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from phomp.core.checkpoints import Checkpoint
from phomp.core.errors import PhompError
from phomp.core.fast_layers import FastLinear, speed_up
from phomp.core.hub import ModelKind
from phomp.symbolism.prefix_tree import Tokens, Tree, pack, tree_attention

# These take any attention function, end in a plain matrix, and place tokens by position_ids alone.
_TREE_ARCHITECTURES = {"gpt2", "gpt_neox", "llama", "qwen2", "qwen3"}
_TREE_ATTENTION = "phomp_prefix_tree"
_BATCH_TOKENS = 512  # larger batches fall out of the cache on a CPU
_GPU_BATCH_TOKENS = 8192
_VOCABULARY_BLOCK = 2048
_PLAIN_BATCH_LOGITS = 2**25
_DESCRIPTION = "a causal language model, such as openai-community/gpt2"


class CausalModel:
    def __init__(self, checkpoint: Checkpoint, network: Any) -> None:
        self.checkpoint = checkpoint
        self._device = network.device
        self.parameters: int = network.num_parameters()
        config = network.config.get_text_config()
        self.max_tokens: int | None = getattr(config, "max_position_embeddings", None)
        self.unit: str | None = getattr(config, "phomp_unit", None)  # from phomp pretrain
        self._vocabulary_size = network.get_input_embeddings().weight.shape[0]
        self._load_tokenizer()

        head = network.get_output_embeddings()
        windowed = getattr(config, "sliding_window", None)
        self.uses_tree = config.model_type in _TREE_ARCHITECTURES and not windowed
        if self.uses_tree:
            self._network = network.base_model
            self._network.set_attn_implementation(_TREE_ATTENTION)
            self._head = [
                FastLinear(block, None, pack=True) for block in head.weight.split(_VOCABULARY_BLOCK)
            ]
        else:
            self._network = network
            self._refuse_if_it_looks_ahead()
        speed_up(self._network, pack=self.uses_tree)

    def _load_tokenizer(self) -> None:
        name = self.checkpoint.name
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            self.checkpoint.folder, trust_remote_code=False
        )
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise PhompError(f"{name} needs a tokenizer.json to place its tokens in a sentence.")
        starts = [t for t in (tokenizer.bos_token_id, tokenizer.eos_token_id) if t is not None]
        if not starts:
            raise PhompError(f"{name} has no start or end token. Choose {_DESCRIPTION}.")
        self.start_token: int = starts[0]
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # a typed "<s>" is text

    @torch.inference_mode()
    def _refuse_if_it_looks_ahead(self) -> None:
        """transformers loads BERT and its kin as causal, though they see what they predict."""
        probe = torch.tensor([[self.start_token, 3, 4], [self.start_token, 3, 5]])
        first, second = self._network(input_ids=probe.to(self._device)).logits[:, :2]
        if not torch.allclose(first, second, atol=1e-4):
            raise PhompError(f"{self.checkpoint.name} reads both ways. Choose {_DESCRIPTION}.")

    def log_probs(self, sequences: Sequence[Tokens]) -> Iterator[dict[Tokens, np.ndarray]]:
        """Batch by batch, each sequence's log-probabilities in nats from its second token on."""
        if max(map(max, sequences)) >= self._vocabulary_size:
            raise PhompError(f"{self.checkpoint.name} was saved with another model's tokenizer.")
        budget = _BATCH_TOKENS if self._device.type == "cpu" else _GPU_BATCH_TOKENS
        if self.uses_tree:
            return (dict(self._run_tree(tree)) for tree in pack(sequences, budget))
        budget = min(budget, _PLAIN_BATCH_LOGITS // self._vocabulary_size)
        return (dict(self._run_plain(batch)) for batch in _batches(sequences, budget))

    @torch.inference_mode()
    def _run_tree(self, tree: Tree) -> Iterator[tuple[Tokens, np.ndarray]]:
        tree.round_up()
        states = self._network(
            input_ids=torch.tensor([tree.tokens], device=self._device),
            position_ids=torch.tensor([tree.depths], device=self._device),
            blocks=tree.blocks(self._device),
            use_cache=False,
        ).last_hidden_state[0]
        paths = list(tree.paths.values())
        targets = np.concatenate([sequence[1:] for sequence in tree.paths])
        flat = self._predict(states, np.concatenate(paths), targets)
        return zip(tree.paths, np.split(flat, np.cumsum(list(map(len, paths)))[:-1]), strict=True)

    def _predict(self, states: torch.Tensor, nodes: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """log P(target | node), a block of the vocabulary at a time so logits stay in the cache."""
        rows = torch.from_numpy(nodes).to(self._device)
        blocks, offsets = np.divmod(targets, _VOCABULARY_BLOCK)
        columns = torch.from_numpy(offsets).to(self._device)
        chosen = states.new_empty(len(targets))
        totals = []
        for index, layer in enumerate(self._head):
            logits = layer(states)
            here = torch.from_numpy(np.flatnonzero(blocks == index)).to(self._device)
            chosen[here] = logits[rows[here], columns[here]]
            peak = logits.amax(dim=1, keepdim=True)
            totals.append(logits.sub_(peak).exp_().sum(dim=1).log_() + peak[:, 0])
        return (chosen - torch.stack(totals).logsumexp(dim=0)[rows]).cpu().numpy()

    @torch.inference_mode()
    def _run_plain(self, sequences: list[Tokens]) -> Iterator[tuple[Tokens, np.ndarray]]:
        tokens = self._padded(sequences)  # on the right, where padding shifts no position
        mask = self._padded([[1] * len(sequence) for sequence in sequences])
        logits = self._network(
            input_ids=tokens[:, :-1], attention_mask=mask[:, :-1], use_cache=False
        ).logits
        chosen = logits.log_softmax(dim=2).gather(2, tokens[:, 1:, None])[..., 0].cpu().numpy()
        return ((s, row[: len(s) - 1]) for s, row in zip(sequences, chosen, strict=True))

    def _padded(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor([[*row, *[0] * (width - len(row))] for row in rows]).to(self._device)


def _batches(sequences: Sequence[Tokens], budget: int) -> Iterator[list[Tokens]]:
    """Sequences of like length, within a budget of tokens when padded."""
    batch: list[Tokens] = []
    for sequence in sorted(set(sequences), key=len):
        if batch and len(sequence) * (len(batch) + 1) > budget:
            yield batch
            batch = []
        batch.append(sequence)
    yield batch


transformers.AttentionInterface.register(_TREE_ATTENTION, tree_attention)
CAUSAL_MODELS = ModelKind("AutoModelForCausalLM", _DESCRIPTION, CausalModel)
