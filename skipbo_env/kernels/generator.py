"""The random generator, SplitMix64. Integers only, so a seed deals alike on every machine."""

from typing import Any

import numpy as np

from skipbo_env.kernels.jit import inline_kernel, kernel

Word = Any  # an unsigned 64-bit integer; mixed with a signed one, Numba would make a float

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LOW_BITS = np.uint64(2**56 - 1)


@inline_kernel
def scramble(word: Word) -> Word:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline_kernel
def derive(seed: Word, index: int) -> Word:
    """The seed of the `index`-th of many unrelated streams."""
    return scramble(scramble(np.uint64(seed) + _STEP) + np.uint64(index) * _STEP)


@inline_kernel
def below(word: Word, limit: int) -> int:
    """Turn a random word into a number from 0 to `limit - 1`."""
    return np.int64(((word >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def shuffle(cards: Any, count: int, generator: Word) -> Word:
    """Shuffle the first `count` cards, and return the generator's next state."""
    for last in range(count - 1, 0, -1):
        generator += _STEP
        other = below(scramble(generator), last + 1)
        cards[last], cards[other] = cards[other], cards[last]
    return generator


@inline_kernel
def next_word(holder: Any) -> Word:
    """A random word from a record's `generator`, which moves on."""
    holder.generator += _STEP
    return scramble(holder.generator)


@inline_kernel
def fraction(word: Word) -> float:
    """Turn a random word into a number from 0 to just under 1."""
    return float(np.int64(word >> np.uint64(24))) * 2.0**-40


@kernel
def quick_shuffle(cards: Any, start: int, end: int, generator: Word) -> None:
    """Shuffle `cards[start:end]`, taking four swaps from each random word. Deals use `shuffle`."""
    first, word = np.uint64(start), np.uint64(0)
    for done in range(end - start - 1):
        if done & 3 == 0:
            generator += _STEP
            word = scramble(generator)
        count = np.uint64(end - start - done)
        word = (word & _LOW_BITS) * count
        last, other = first + count - np.uint64(1), first + (word >> np.uint64(56))
        cards[last], cards[other] = cards[other], cards[last]
