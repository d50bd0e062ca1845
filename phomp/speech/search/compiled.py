"""The search's inner loops.

They share a file because Numba's cache notices a change only in a function's own file. Masses are
plain probabilities, rescaled each frame, so that adding two paths needs no logarithm.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from phomp.core.ngram.levels import END, START, UNKNOWN

SPACE = 3
"""Symbols number a model's characters: the n-gram markers, this one, then the letters."""
ROOT, OUTSIDE = 0, -1
BLANK = 0

NGRAM = np.dtype(
    [(name, "i4") for name in ("token", "first_child", "suffix", "state")]
    + [("log_prob", "f4"), ("backoff", "f4")]
)
"""A trie's node. `suffix` drops its first token; `state` is its longest suffix that matters."""
PREFIX = np.dtype([("token", "i4"), ("first_child", "i4"), ("word", "i4"), ("log_mass", "f4")])
"""The start of a known word, with the unigram probability of all words that start so."""
STEP = np.dtype([("before", "i4"), ("label", "i4"), ("frame", "i4")])
"""A label that some hypothesis wrote, and the step before it."""
DETOUR = np.dtype([("winner", "i4"), ("loser", "i4"), ("loss", "f8")])
"""Two steps with the same future, of which the search followed only the better."""
_BEAM = np.dtype(
    [(name, "f8") for name in ("silent", "sounding", "was_silent", "was_mass")]
    + [(name, "f8") for name in ("ahead", "spelling")]
    + [("text", "u8"), ("tail", "u8")]
    + [(name, "i4") for name in ("context", "prefix", "letters", "last")]
    + [("step", "i4"), ("came_from", "i4")]
)
UNKNOWN_LETTER_NATS = 4.0
"""What each letter of an unknown word costs a word model, beyond its <unk>."""
_LOOK_AHEAD_NATS = 15.0  # on top of that, until the word ends
_HALF = math.log(0.5)
_OLD = -2
# With one integer type throughout, Numba compiles each function once.
_wide: Any = np.int64
_SPACE_SYMBOL: Any = np.int32(SPACE)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TAIL_SHIFT = np.uint64(12)  # a tail remembers five symbols
_STEEPEST = 300.0  # nats; a steeper step could leave no mass at all

_compiled = njit(cache=True, nogil=True, error_model="numpy")
# What allocates nothing can do without reference counts, which are atomic and slow.
_lean = register_jitable(error_model="numpy", _nrt=False)
_inlined = register_jitable(error_model="numpy", _nrt=False, forceinline=True)


class Spellings(NamedTuple):
    """Labels with the same text count as one, and label 0 is the blank."""

    label_of_column: np.ndarray
    starts: np.ndarray
    symbols: np.ndarray
    """Label n writes symbols[starts[n] : starts[n + 1]]."""


class Tables(NamedTuple):
    """A word model, a character model, their mixture, or neither. What is absent is empty."""

    words: np.ndarray
    lexicon: np.ndarray
    letters: np.ndarray
    letter_tokens: np.ndarray
    """Each symbol's token in the character model."""
    bonuses: np.ndarray
    """What a mixture adds for each symbol."""


class Limits(NamedTuple):
    width: int
    label_reach: float
    """How far below a frame's best label another is still tried, in nats."""
    beam_reach: float
    recombine_every: int


class _State(NamedTuple):
    context: int
    prefix: int
    letters: int
    spelling: float
    """What the word's letters cost if it is unknown. A character model alone keeps here what it
    would cost to end the sentence."""
    ahead: float
    """What the unfinished word has been charged so far."""


@_inlined
def _child(trie: np.ndarray, node: int, token: int) -> int:
    low = trie[node].first_child
    count = trie[node + 1].first_child - low
    if count == 0:
        return OUTSIDE
    while count > 1:
        half = count >> 1
        low += half * (trie[low + half].token <= token)
        count -= half
    return low if trie[low].token == token else OUTSIDE


@_inlined
def _predict(model: np.ndarray, state: int, token: int) -> tuple[float, int]:
    """log P(token | state), and the node of the n-gram that gave it."""
    backoff = 0.0
    while state != ROOT:
        node = _child(model, state, token)
        if node != OUTSIDE:
            return backoff + model[node].log_prob, node
        backoff += model[state].backoff
        state = model[state].suffix
    return backoff + model[1 + token].log_prob, 1 + token


@_compiled
def link(model: np.ndarray) -> None:
    """Fill in each node's `suffix` and `state`. Nodes lie in order of depth."""
    for parent in range(len(model) - 1):
        for node in range(model[parent].first_child, model[parent + 1].first_child):
            here = model[node]
            if parent != ROOT:
                here.suffix = _predict(model, _wide(model[parent].suffix), _wide(here.token))[1]
            matters = here.backoff != 0 or model[node + 1].first_child > here.first_child
            here.state = node if matters else model[here.suffix].state


@_lean
def _opening(tables: Tables) -> _State:
    context = tables.words[1 + START].state if len(tables.words) else ROOT
    letters = tables.letters[1 + START].state if len(tables.letters) else ROOT
    ending = 0.0
    if len(tables.letters) and not len(tables.words):
        ending = _predict(tables.letters, _wide(letters), _wide(END))[0]
    return _State(_wide(context), ROOT, _wide(letters), ending, 0.0)


@_inlined
def _read(tables: Tables, state: _State, symbol: int) -> tuple[_State, float]:
    """The state after a symbol, and what that adds to log P_lm. No space follows a space."""
    context, prefix, letters, spelling, charged = state
    has_letters, letter = len(tables.letters) > 0, 0.0
    if has_letters:
        letter, node = _predict(tables.letters, letters, tables.letter_tokens[symbol])
        letters = _wide(tables.letters[node].state)
    if not len(tables.words):
        if has_letters and symbol == SPACE:  # at the end, the end takes this space's place
            spelling = _predict(tables.letters, state.letters, _wide(END))[0] - letter
        return _State(ROOT, ROOT if symbol == SPACE else OUTSIDE, letters, spelling, 0.0), letter
    bonus = tables.bonuses[symbol] if has_letters else 0.0
    if symbol != SPACE:
        spelling += letter if has_letters else -UNKNOWN_LETTER_NATS
        ahead = spelling
        if prefix != OUTSIDE:
            prefix = _child(tables.lexicon, prefix, _wide(symbol))
        if prefix != OUTSIDE:
            ahead = max(ahead, tables.lexicon[prefix].log_mass) if has_letters else 0.0
        elif not has_letters:
            ahead += tables.words[1 + UNKNOWN].log_prob - _LOOK_AHEAD_NATS
        return _State(context, prefix, letters, spelling, ahead), ahead - charged + bonus
    word = UNKNOWN if prefix == OUTSIDE else tables.lexicon[prefix].word
    log_prob, node = _predict(tables.words, context, _wide(word))
    if has_letters:
        log_prob = _HALF + np.logaddexp(
            -math.inf if word == UNKNOWN else log_prob, spelling + letter
        )
    elif word == UNKNOWN:
        log_prob += spelling
    context = _wide(tables.words[node].state)
    return _State(context, ROOT, letters, 0.0, 0.0), log_prob - charged + bonus


@_lean
def _ending(tables: Tables, state: _State) -> float:
    if not len(tables.words):
        return state.spelling
    log_prob = _predict(tables.words, state.context, _wide(END))[0]
    if not len(tables.letters):
        return log_prob
    return _HALF + np.logaddexp(log_prob, _predict(tables.letters, state.letters, _wide(END))[0])


@_compiled
def word_scores(tables: Tables, symbols: np.ndarray) -> np.ndarray:
    """log P_lm of each word, and of the end. One space follows each word in `symbols`."""
    scores = np.zeros((symbols == SPACE).sum() + 1)
    state, word = _opening(tables), 0
    for symbol in symbols:
        state, gain = _read(tables, state, symbol)
        scores[word] += gain
        word += symbol == SPACE
    scores[word] = _ending(tables, state)
    return scores


@_inlined
def _mix(digest: np.uint64, value: int) -> np.uint64:
    digest = (digest + np.uint64(value + 1)) * _MIXER
    return digest ^ (digest >> np.uint64(32))


@_inlined
def _state_of(beam: np.record) -> _State:
    context, prefix, letters = _wide(beam.context), _wide(beam.prefix), _wide(beam.letters)
    return _State(context, prefix, letters, beam.spelling, beam.ahead)


@_inlined
def _enter(beam: np.record, state: _State) -> None:
    beam.context, beam.prefix, beam.letters, beam.spelling, beam.ahead = state


@_inlined
def _emptied(slots: np.ndarray, entries: int) -> int:
    """Clear a hash table with room to spare for so many entries. Gives its mask."""
    size = 16
    while size < 4 * entries:
        size *= 2
    for place in range(size):
        slots[place] = OUTSIDE
    return size - 1


@_inlined
def _place(slots: np.ndarray, mask: int, beams: np.ndarray, text: np.uint64, last: int) -> int:
    """The slot of the beam with this text and last label, or the free one where it belongs."""
    place = _wide(text & np.uint64(mask))
    while slots[place] != OUTSIDE:
        if beams[slots[place]].text == text and beams[slots[place]].last == last:
            break
        place = (place + 1) & mask
    return place


@_inlined
def _listen(
    scores: np.ndarray, frame: int, label_of_column: np.ndarray, reach: float, probs: np.ndarray,
    heard: np.ndarray,
) -> tuple[int, float]:  # fmt: skip
    """Put a frame's likely labels in `heard`, best first, and their odds in `probs`.

    Gives their number, without the blank, and the best log-probability: NaN for a bad frame.
    """
    best, is_bad = scores[frame, 0], False
    for column in range(scores.shape[1]):
        best = max(best, scores[frame, column])
        is_bad |= scores[frame, column] != scores[frame, column]
    if is_bad or not math.isfinite(best):
        return 0, math.nan
    count, floor = 0, best - reach
    for column in range(scores.shape[1]):
        score, label = scores[frame, column], label_of_column[column]
        if score > floor:
            if label != BLANK and probs[label] == 0:
                heard[count] = label
                if score == best:
                    heard[count], heard[0] = heard[0], label
                count += 1
            probs[label] += 1.0 if score == best else math.exp(np.float64(score) - best)
    return count, best


@_lean
def _grow(
    beams: np.ndarray, alive: int, heard: np.ndarray, probs: np.ndarray, spellings: Spellings,
    tables: Tables, alpha: float, beta: float, limits: Limits, slots: np.ndarray,
) -> int:  # fmt: skip
    """Carry the beams through a frame, and append the new prefixes that may be worth keeping."""
    mask, count = _emptied(slots, alive * (len(heard) + 1)), alive
    best, worst, share = 0.0, math.inf, math.exp(-limits.beam_reach)
    for index in range(alive):
        beam = beams[index]
        beam.was_silent, beam.was_mass = beam.silent, beam.silent + beam.sounding
        beam.silent = beam.was_mass * probs[BLANK]
        beam.sounding *= probs[beam.last]
        best, worst = (
            max(best, beam.silent + beam.sounding),
            min(worst, beam.silent + beam.sounding),
        )
        slots[_place(slots, mask, beams, beam.text, beam.last)] = index
    cutoff = max(best * share, worst if alive == limits.width else 0.0)

    for label in heard:
        first, end = spellings.starts[label], spellings.starts[label + 1]
        # Inside a word, a word model can only lower a score.
        may_gain = len(tables.letters) > 0
        for position in range(first, end):
            may_gain |= spellings.symbols[position] == SPACE
        for index in range(alive):
            beam = beams[index]
            mass = probs[label] * (beam.was_silent if label == beam.last else beam.was_mass)
            text, between_words = beam.text, beam.prefix == ROOT
            for position in range(first, end):
                symbol = spellings.symbols[position]
                if symbol != SPACE or not between_words:
                    text, between_words = _mix(text, symbol), symbol == SPACE
            place = _place(slots, mask, beams, text, label)
            twin = slots[place]
            if mass == 0 or (twin == OUTSIDE and mass <= cutoff and not may_gain):
                continue
            state, gain, tail = _state_of(beam), 0.0, beam.tail
            for position in range(first, end):
                symbol = spellings.symbols[position]
                if symbol != SPACE or state.prefix != ROOT:
                    state, log_prob = _read(tables, state, symbol)
                    gain += alpha * log_prob + beta * (symbol == SPACE)
                    tail = tail << _TAIL_SHIFT ^ np.uint64(symbol)
            if gain:
                mass *= math.exp(min(max(gain, -_STEEPEST), _STEEPEST))
            if twin != OUTSIDE:
                new = beams[twin]
                if mass > new.silent + new.sounding:  # the likelier timing stands for both
                    new.came_from = beam.step
                new.sounding += mass
            elif mass > cutoff:
                new, slots[place], count = beams[count], count, count + 1
                new.silent, new.sounding, new.text, new.tail = 0.0, mass, text, tail
                new.last, new.came_from = label, beam.step
                _enter(new, state)
                cutoff = max(cutoff, mass * share)
    return count


@_lean
def _prune(
    beams: np.ndarray, count: int, limits: Limits, masses: np.ndarray, steps: np.ndarray,
    taken: int, frame: int,
) -> tuple[int, int, float]:  # fmt: skip
    """Keep the best beams, scaled to 1. Gives their number, the steps taken, and the scale."""
    best = 0.0
    for index in range(count):
        masses[index] = beams[index].silent + beams[index].sounding
        best = max(best, masses[index])
    # Positive floats sort as their bits do, and counting is vectorised where selecting is not.
    bits = masses[:count].view(np.int64)
    low = np.float64(best * math.exp(-limits.beam_reach)).view(np.int64)
    high, bar = np.float64(best).view(np.int64), low
    while True:
        above = 0
        for index in range(count):
            above += bits[index] > bar
        if above > limits.width:
            low = bar
        elif above < limits.width and bar > low and high > low + 1:
            high = bar
        else:
            break
        bar = high - (high - low) // 2
    ties, alive = (limits.width - above) * (bar > 0), 0
    for index in range(count):
        if bits[index] > bar or (bits[index] == bar and ties > 0):
            ties -= bits[index] == bar
            beams[alive] = beams[index]
            beam, alive = beams[alive], alive + 1
            beam.silent, beam.sounding = beam.silent / best, beam.sounding / best
            if beam.came_from != _OLD:
                step = steps[taken]
                step.before, step.label, step.frame = beam.came_from, beam.last, frame
                beam.step, beam.came_from, taken = taken, _OLD, taken + 1
    return alive, taken, best


@_lean
def _recombine(
    beams: np.ndarray, alive: int, slots: np.ndarray, detours: np.ndarray, noted: int
) -> tuple[int, int]:
    """Of beams that differ only in a past that no model sees, keep the best and note the rest."""
    mask, kept = _emptied(slots, alive), 0
    for index in range(alive):
        beam = beams[index]
        place = _wide(_mix(_mix(beam.tail, 0), beam.context) & np.uint64(mask))
        while slots[place] != OUTSIDE:
            rival = beams[slots[place]]
            ends_alike = rival.tail == beam.tail and rival.last == beam.last
            if ends_alike and _state_of(rival)[:3] == _state_of(beam)[:3]:
                break
            place = (place + 1) & mask
        if slots[place] == OUTSIDE:
            beams[kept], slots[place], kept = beam, kept, kept + 1
            continue
        rival, detour, noted = beams[slots[place]], detours[noted], noted + 1
        lead = math.log((rival.silent + rival.sounding) / (beam.silent + beam.sounding))
        detour.winner, detour.loser, detour.loss = rival.step, beam.step, abs(lead)
        if lead < 0:
            detour.winner, detour.loser = beam.step, rival.step
            beams[slots[place]] = beam
    return kept, noted


@register_jitable
def _finish(
    beams: np.ndarray, tables: Tables, alpha: float, beta: float, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct text's last step and score, best first."""
    mask = _emptied(slots, len(beams))
    scores, ends = np.full(len(beams), -math.inf), np.empty(len(beams), np.int32)
    for index in range(len(beams)):
        beam = beams[index]
        state, score = _state_of(beam), math.log(beam.silent + beam.sounding)
        if state.prefix != ROOT:
            state, log_prob = _read(tables, state, _SPACE_SYMBOL)
            beam.text, score = _mix(beam.text, SPACE), score + alpha * log_prob + beta
        score += alpha * _ending(tables, state)
        beam.last = BLANK
        place = _place(slots, mask, beams, beam.text, BLANK)
        if slots[place] == OUTSIDE:
            slots[place] = index
        if score > scores[slots[place]]:
            ends[slots[place]] = beam.step
        scores[slots[place]] = np.logaddexp(scores[slots[place]], score)
    return ends, scores


@register_jitable
def _roomy(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty(2 * size, array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@_compiled
def search(
    log_probs: np.ndarray, spellings: Spellings, tables: Tables, alpha: float, beta: float,
    limits: Limits,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The last steps and the scores of the texts that survive, all steps, and all detours.

    A score is −inf where a beam joined another, and NaN if a frame is not finite.
    """
    probs = np.zeros(len(spellings.starts))
    heard = np.empty(len(probs), np.int32)
    beams, masses, slots = np.zeros(64, _BEAM), np.empty(64), np.empty(8 * 64, np.int32)
    steps, detours = np.empty(1024, STEP), np.empty(256, DETOUR)
    beams[0].silent, beams[0].step, beams[0].came_from = 1.0, OUTSIDE, _OLD
    _enter(beams[0], _opening(tables))
    alive, taken, noted, scale, is_silent, due = 1, 0, 0, 0.0, True, limits.recombine_every
    for frame in range(len(log_probs)):
        count, best = _listen(
            log_probs, frame, spellings.label_of_column, limits.label_reach, probs, heard
        )
        scale += best
        if best != best:
            break
        if count:
            size = alive * (count + 1)
            if size > len(beams):
                beams, masses = _roomy(beams, size), np.empty(2 * size)
                slots = np.empty(16 * size, np.int32)
            if taken + size > len(steps):
                steps = _roomy(steps, taken + size)
            grown = _grow(
                beams, alive, heard[:count], probs, spellings, tables, alpha, beta, limits, slots
            )
            alive, taken, mass = _prune(beams, grown, limits, masses, steps, taken, frame)
            scale += math.log(mass)
            for index in range(count):
                probs[heard[index]] = 0
            if frame >= due:
                if noted + alive > len(detours):
                    detours = _roomy(detours, noted + alive)
                alive, noted = _recombine(beams, alive, slots, detours, noted)
                due = frame + limits.recombine_every
        else:  # most frames hold only the blank, and a run of them changes no ranking
            for index in range(0 if is_silent else alive):
                beam = beams[index]
                beam.silent, beam.sounding = beam.silent + beam.sounding, 0.0
            if probs[BLANK] != 1:
                scale += math.log(probs[BLANK])
        probs[BLANK], is_silent = 0, count == 0
    ends, scores = _finish(beams[:alive], tables, alpha, beta, slots)
    return ends, scores + scale, steps[:taken], detours[:noted]


@_compiled
def trace(steps: np.ndarray, last: int) -> np.ndarray:
    """The steps that lead to this one, in order."""
    length, step = 0, last
    while step != OUTSIDE:
        length, step = length + 1, steps[step].before
    chain = np.empty(length, np.int64)
    for place in range(length - 1, -1, -1):
        chain[place], last = last, steps[last].before
    return chain
