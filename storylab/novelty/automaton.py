"""A suffix automaton over tokens, which finds every longest match in linear time."""

import numpy as np
from numba import njit

_MIX = np.uint64(0x9E3779B97F4A7C15)
# A state's columns, and an edge's.
_LENGTH, _LINK, _TEXT, _EDGES = range(4)
_FROM, _TOKEN, _TO, _NEXT = range(4)


@njit(inline="always")
def _slot(table: np.ndarray, state: int, token: int) -> int:
    """Where an edge is, or would go. The table's size is a power of two."""
    key = (np.uint64(state) << np.uint64(32)) + np.uint64(token)
    slot = np.int64((key * _MIX) >> np.uint64(34)) & (len(table) - 1)
    while table[slot, _TO] and (table[slot, _FROM] != state or table[slot, _TOKEN] != token):
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@njit(inline="always")
def _add(table: np.ndarray, states: np.ndarray, slot: int, state: int, token: int, to: int) -> None:
    table[slot, _FROM], table[slot, _TOKEN], table[slot, _TO] = state, token, to
    table[slot, _NEXT], states[state, _EDGES] = states[state, _EDGES], slot


@njit
def _build(ids: np.ndarray, offsets: np.ndarray, separator: int) -> tuple[np.ndarray, np.ndarray]:
    """There are at most two states and three edges for each token. No edge leads to state 0."""
    size = offsets[-1] + len(offsets)
    states = np.full((2 * size, 4), -1, np.int32)
    table = np.zeros((1 << int(np.ceil(np.log2(3.5 * size))), 4), np.int32)
    states[0, _LENGTH], last, n_states = 0, 0, 1
    for text in range(len(offsets) - 1):
        for position in range(offsets[text], offsets[text + 1] + 1):
            token = ids[position] if position < offsets[text + 1] else separator
            state, last, n_states = last, n_states, n_states + 1
            states[last, _LENGTH], states[last, _LINK] = states[state, _LENGTH] + 1, 0
            states[last, _TEXT] = text
            while state >= 0:
                slot = _slot(table, state, token)
                if table[slot, _TO]:
                    break
                _add(table, states, slot, state, token, last)
                state = states[state, _LINK]
            if state < 0:
                continue
            old = states[last, _LINK] = table[slot, _TO]
            if states[old, _LENGTH] == states[state, _LENGTH] + 1:
                continue
            clone, n_states = n_states, n_states + 1
            states[clone, _LENGTH] = states[state, _LENGTH] + 1
            states[clone, _LINK], states[clone, _TEXT] = states[old, _LINK], states[old, _TEXT]
            states[old, _LINK] = states[last, _LINK] = clone
            edge = states[old, _EDGES]
            while edge >= 0:
                label = table[edge, _TOKEN]
                _add(table, states, _slot(table, clone, label), clone, label, table[edge, _TO])
                edge = table[edge, _NEXT]
            while state >= 0:
                slot = _slot(table, state, token)
                if table[slot, _TO] != old:
                    break
                table[slot, _TO] = clone
                state = states[state, _LINK]
    return states, table


@njit(cache=True, nogil=True)
def longest_matches(
    ids: np.ndarray, offsets: np.ndarray, n_reference: int, n_ids: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first ``n_reference`` texts are the reference. For each token of the others: the length
    of the longest run ending there that a reference text has, and the first such text.
    """
    states, table = _build(ids, offsets[: n_reference + 1], n_ids)
    first = offsets[n_reference]
    lengths, texts = np.zeros(len(ids) - first, np.int32), np.zeros(len(ids) - first, np.int32)
    for text in range(n_reference, len(offsets) - 1):
        state = length = 0
        for position in range(offsets[text], offsets[text + 1]):
            following = table[_slot(table, state, ids[position]), _TO]
            while state and not following:
                state = states[state, _LINK]
                length = states[state, _LENGTH]
                following = table[_slot(table, state, ids[position]), _TO]
            state, length = following, length + 1 if following else 0
            lengths[position - first], texts[position - first] = length, states[state, _TEXT]
    return lengths, texts
