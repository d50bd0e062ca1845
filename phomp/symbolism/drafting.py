"""Have an instruction model draft bases and contexts, as the paper did. Each draft is filtered."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import torch
import transformers

from phomp.core import hub
from phomp.core.checkpoints import Checkpoint, locate
from phomp.core.errors import PhompError
from phomp.core.fast_layers import speed_up
from phomp.core.progress import Progress, silent
from phomp.symbolism.contexts import Contexts, checked_context
from phomp.symbolism.inventory import Phonestheme
from phomp.symbolism.pairs import Context
from phomp.symbolism.words import Bases, is_offensive

_DESCRIPTION = "an instruction model, such as HuggingFaceTB/SmolLM2-135M-Instruct"
_ANSWERS_AT_ONCE = 8
_ANSWER_TOKENS = 48
_TRIES_FOR_EACH = 8
_STAND_IN = "dax"


class _Writer:
    def __init__(self, checkpoint: Checkpoint, network: Any) -> None:
        self._network = network
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )
        if not network.config.is_encoder_decoder:
            if not self._tokenizer.chat_template:
                raise PhompError(f"{checkpoint.name} has no chat template. Choose {_DESCRIPTION}.")
            speed_up(network, pack=False)

    def answers(self, request: str) -> list[str]:
        tokenizer, is_chat = self._tokenizer, not self._network.config.is_encoder_decoder
        if is_chat:
            turn = [{"role": "user", "content": request}]
            request = tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        inputs = tokenizer(request, add_special_tokens=not is_chat, return_tensors="pt")
        tokens = self._network.generate(
            **inputs.to(self._network.device),
            do_sample=True,
            temperature=0.9,
            top_p=0.95,
            max_new_tokens=_ANSWER_TOKENS,
            num_return_sequences=_ANSWERS_AT_ONCE,
            pad_token_id=tokenizer.pad_token_id or tokenizer.eos_token_id,
        )
        written = tokens[:, inputs.input_ids.shape[1] :] if is_chat else tokens
        return tokenizer.batch_decode(written, skip_special_tokens=True)


class Drafter:
    """On one machine, the same model and seed give the same drafts."""

    def __init__(self, model: str, seed: int = 0, progress: Progress = silent) -> None:
        config = locate(model, progress).settings("config.json")
        family = "Seq2SeqLM" if config.get("is_encoder_decoder") else "CausalLM"
        kind = hub.ModelKind(f"AutoModelFor{family}", _DESCRIPTION, _Writer)
        self._writer = hub.load(kind, model, progress)
        self._seed, self._progress = seed, progress

    def contexts(self, phonesthemes: Sequence[Phonestheme], count: int) -> Contexts:
        """Up to `count` each: sentences about the meaning, with the word that has it cut out."""
        if bare := [each.id for each in phonesthemes if not each.meaning]:
            raise PhompError(f"Give the meaning of {', '.join(bare)} in the inventory to draft it.")
        drafted = {}
        for done, each in enumerate(phonesthemes):
            self._progress("Drafting contexts", done / len(phonesthemes))
            words = each.examples or (_STAND_IN,)
            requests = [
                f'Write one short sentence with the word "{word}" near its start. '
                f"The rest of the sentence should be about this: {each.meaning}."
                for word in words
            ]
            found = (
                c for text in self._ask(requests, count) for c in contexts_in(text, words, each)
            )
            drafted[each.id] = _first_distinct(found, count)
        return drafted

    def bases(self, phonesthemes: Sequence[Phonestheme], count: int) -> Bases:
        """Step 1: up to `count` words for each phonestheme, pooled without their clusters."""
        pools: Bases = {True: [], False: []}
        for done, each in enumerate(phonesthemes):
            self._progress("Drafting bases", done / len(phonesthemes))
            verb, base = ("start", "enthor") if each.initial else ("end", "flimb")
            requests = [
                f'Invent ten new two-syllable words that {verb} with "{spelling}", like '
                f"{each.attach(spelling, base)}. List only the words."
                for spelling in each.spellings
            ]
            found = (base for text in self._ask(requests, count) for base in bases_in(text, each))
            pools[each.initial] += _first_distinct(found, count)
        return {initial: list(dict.fromkeys(pool)) for initial, pool in pools.items()}

    def _ask(self, requests: list[str], wanted: int) -> Iterator[str]:
        rounds = -(-wanted * _TRIES_FOR_EACH // _ANSWERS_AT_ONCE)
        for number, request in enumerate(islice(cycle(requests), rounds)):
            with torch.random.fork_rng(), torch.inference_mode():
                torch.manual_seed(self._seed * 100_003 + number)
                answers = self._writer.answers(request)
            yield from answers


def contexts_in(text: str, words: Sequence[str], phonestheme: Phonestheme) -> Iterator[Context]:
    """The sentences that use one of the words and pass the checks that any context must."""
    slot = re.compile(rf"(?<= )(?:{'|'.join(map(re.escape, words))})(?= )")
    for sentence in re.findall(r"(?:^|(?<=[\n\"“])|(?<=[.!?:] ))[A-Z][\w ,;'’-]+[.!?]", text):
        if 5 <= len(sentence.split()) <= 25 and not any(
            map(is_offensive, sentence.lower().split())
        ):
            try:
                yield checked_context(slot.sub("{}", sentence, count=1), phonestheme)
            except PhompError:
                continue


def bases_in(text: str, phonestheme: Phonestheme) -> Iterator[str]:
    clusters = "|".join(phonestheme.spellings)
    start, end = (f"(?:{clusters})", "") if phonestheme.initial else ("", f"(?:{clusters})")
    yield from re.findall(rf"\b{start}([a-z]{{3,8}}){end}\b", text.lower())


def _first_distinct(items: Iterator[Any], count: int) -> list[Any]:
    found: dict[Any, None] = {}
    for item in items:
        found[item] = None
        if len(found) == count:
            break
    return list(found)
