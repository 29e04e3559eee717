"""Shared n-grams, for ROUGE-N."""

import numpy as np
from numba import njit

_ABSENT = -1
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True, nogil=True)
def shared_ngrams(
    ids: np.ndarray, generated: np.ndarray, edited: np.ndarray, n_ids: int, max_order: int
) -> np.ndarray:
    """For each order from 1 and each pair, the n-grams both texts have, clipped by count.

    An n-gram is named by the place of one of its occurrences in the generated text, so an
    (n+1)-gram is a pair of small integers: the names of its first and last n words.
    """
    shared = np.zeros((max_order, len(generated) - 1), np.float64)
    room = 1
    for pair in range(shared.shape[1]):
        room = max(room, generated[pair + 1] - generated[pair], edited[pair + 1] - edited[pair])
    word_names = np.full(n_ids, _ABSENT, np.int32)
    a_names, b_names = np.empty(room, np.int32), np.empty(room, np.int32)
    # Indexed by name + 1, so that absent n-grams meet a zero without a branch.
    unclaimed = np.empty(room + 1, np.int32)
    slots = np.empty(16 * room + 16, np.int32)
    keys, b_keys = np.empty(room, np.uint64), np.empty(room, np.uint64)
    candidates = np.empty(room, np.uint32)

    for pair in range(shared.shape[1]):
        a, b = ids[generated[pair] : generated[pair + 1]], ids[edited[pair] : edited[pair + 1]]
        for i in range(len(a)):
            word_names[np.uint32(a[i])] = i
        for i in range(len(a)):
            a_names[i] = word_names[np.uint32(a[i])]
        for j in range(len(b)):
            b_names[j] = word_names[np.uint32(b[j])]
        for i in range(len(a)):
            word_names[np.uint32(a[i])] = _ABSENT
        bits = 3
        while 1 << bits < 8 * len(a):
            bits += 1

        for order in range(min(max_order, len(a), len(b))):
            n_a, n_b = len(a) - order, len(b) - order
            if order:
                slots[: 1 << bits] = _ABSENT
                for i in range(n_a):
                    keys[i] = _key(a_names[i], a_names[i + 1])
                    slot = _find_slot(slots, keys, keys[i], bits)
                    if slots[slot] == _ABSENT:
                        slots[slot] = i
                    a_names[i] = slots[slot]
                # Only an n-gram whose two halves occur in a is worth looking up.
                n_candidates = 0
                for j in range(n_b):
                    candidates[np.uint64(n_candidates)] = j
                    both_known = (b_names[j] | b_names[j + 1]) >= 0
                    b_keys[np.uint64(n_candidates)] = _key(b_names[j], b_names[j + 1])
                    n_candidates += both_known
                b_names[:n_b] = _ABSENT
                for index in range(n_candidates):
                    b_names[candidates[index]] = slots[_find_slot(slots, keys, b_keys[index], bits)]
            unclaimed[: len(a) + 1] = 0
            for i in range(n_a):
                unclaimed[np.uint32(a_names[i] + 1)] += 1
            total = 0
            for j in range(n_b):
                name = np.uint32(b_names[j] + 1)
                total += unclaimed[name] > 0
                unclaimed[name] -= 1
            shared[order, pair] = total
    return shared


@njit(inline="always")
def _key(head: int, tail: int) -> np.uint64:
    return np.uint64(head) << np.uint64(32) | np.uint64(tail)


@njit(inline="always")
def _find_slot(slots: np.ndarray, keys: np.ndarray, key: np.uint64, bits: int) -> np.uint64:
    """The slot that holds a key, or the free one where it belongs."""
    slot = (key * _GOLDEN_RATIO) >> np.uint64(64 - bits)
    while slots[slot] != _ABSENT and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64((1 << bits) - 1)
    return slot
