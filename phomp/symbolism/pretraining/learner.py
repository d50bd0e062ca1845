"""A GPT-2 and its optimizers, on a CPU, a GPU or several of either."""

import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from transformers import GPT2Config, GPT2LMHeadModel

from phomp.core.fast_layers import has_bfloat16
from phomp.core.hub import best_device
from phomp.symbolism.pretraining.batches import Rows
from phomp.symbolism.pretraining.settings import Preset, Unit
from phomp.symbolism.pretraining.vocabulary import START_ID

_WEIGHT_DECAY = 0.05


def start_accelerator() -> Accelerator:
    """Joins the other processes, if a launcher made some. bfloat16 where the hardware has it."""
    device = best_device()
    if device.index:  # accelerate trains on the current GPU, whichever PHOMP_DEVICE names
        torch.accelerator.set_device_index(device)
    kind = device.type
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if kind == "cuda"
        else kind == "cpu" and has_bfloat16()
    )
    return Accelerator(cpu=kind == "cpu", mixed_precision="bf16" if is_native else "no")


def new_network(preset: Preset, unit: Unit, tokens: int, positions: int, seed: int) -> Any:
    config = GPT2Config(
        vocab_size=tokens,
        n_positions=positions,
        n_layer=preset.layers,
        n_embd=preset.width,
        n_head=preset.heads,
        activation_function="gelu",
        resid_pdrop=preset.dropout,
        embd_pdrop=preset.dropout,
        attn_pdrop=preset.dropout,
        bos_token_id=START_ID,
        eos_token_id=START_ID,
        phomp_unit=unit,
    )
    torch.manual_seed(seed)
    return GPT2LMHeadModel(config)


class Learner:
    """Processes share out each batch's rows, so their number does not change what a step is."""

    def __init__(self, network: Any, preset: Preset, accelerator: Accelerator) -> None:
        self.network, self._accelerator = network, accelerator
        if accelerator.device.type == "cpu":
            network.set_attn_implementation("eager")  # the fused backward pass is slower there
        self._shared = accelerator.prepare(network)
        self._optimizers = _optimizers(network, preset)

    def step(self, rows: Rows, batches: Sequence[np.ndarray], rate: float, seed: list[int]) -> None:
        accelerator = self._accelerator
        # Dropout is seeded by the step, so a checkpoint needs no random state.
        torch.manual_seed(np.random.default_rng([*seed, accelerator.process_index]).integers(2**63))
        self._shared.train()
        # Gradients are averaged over the processes.
        scale = accelerator.num_processes / sum(map(rows.count_targets, batches))
        for batch in batches:
            with nullcontext() if batch is batches[-1] else accelerator.no_sync(self._shared):
                accelerator.backward(self._nats(rows, batch) * scale)
        accelerator.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()

    @torch.no_grad()
    def bits(self, rows: Rows, batches: Iterable[np.ndarray]) -> float:
        """The total surprisal of these batches."""
        self._shared.eval()
        nats = torch.stack([self._nats(rows, batch) for batch in batches]).sum()
        return self._accelerator.reduce(nats, "sum").item() / math.log(2)

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in (self.network, *self._optimizers)]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip((self.network, *self._optimizers), state, strict=True):
            part.load_state_dict(saved)

    def close(self) -> None:
        """The wrapper goes before the process group; if it outlives gloo's, it can deadlock."""
        del self._shared
        self._accelerator.free_memory()
        self._accelerator.wait_for_everyone()
        self._accelerator.end_training()

    def _nats(self, rows: Rows, batch: np.ndarray) -> torch.Tensor:
        """The surprisal of this process's share of a batch."""
        accelerator = self._accelerator
        share = batch[accelerator.process_index :: accelerator.num_processes]
        inputs, targets = (tensor.to(accelerator.device) for tensor in rows.tensors(share))
        # Padding is on the right, where no real token attends to it.
        logits = self._shared(input_ids=inputs, use_cache=False).logits
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), reduction="sum"
        )


def _optimizers(network: Any, preset: Preset) -> list[torch.optim.Optimizer]:
    """Muon takes only the layers' matrices; embeddings, gains and biases always go to AdamW."""
    matrices = [weight for weight in network.transformer.h.parameters() if weight.ndim == 2]
    others = [weight for weight in network.parameters() if all(weight is not m for m in matrices)]
    adam: dict[str, Any] = {"betas": (0.9, 0.98), "fused": True}
    return [
        torch.optim.AdamW(others, weight_decay=0.0, **adam),
        torch.optim.Muon(matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
        if preset.optimizer == "Muon"
        else torch.optim.AdamW(matrices, weight_decay=_WEIGHT_DECAY, **adam),
    ]
