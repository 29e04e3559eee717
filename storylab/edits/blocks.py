"""The alignment behind USER: the same matching blocks as ``difflib.SequenceMatcher``.

As in difflib, ``a`` is the generated text and ``b`` the edited one. The longest common run is
taken first, then the regions on either side of it. Runs are looked for only where a pair of
words recurs, which passes over nearly all chance matches of common words.

Unsigned indexes spare Numba its check for negative ones.
"""

import numpy as np
from numba import njit

UNMATCHED = -1
_AUTOJUNK_FROM = 200
_NOWHERE = np.iinfo(np.int32).max
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# Rows of the working array. *_NEXT chain together places in b that hold the same word, or pair
# of words; *_CURSOR point from a place in a into those chains. REACH bounds the run that can
# start at a place in a. SEED is b without the words that may start no match.
_WORD_NEXT, _WORD_CURSOR, _PAIR_NEXT, _PAIR_CURSOR, _REACH, _SEED = range(6)


@njit(cache=True, nogil=True)
def align(
    ids: np.ndarray,
    generated: np.ndarray,
    edited: np.ndarray,
    is_stopword: np.ndarray,
    autojunk: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Align pairs of texts, given as offsets into ``ids``.

    Returns, indexed like ``ids``, each generated token's partner in the edited text and whether
    USER counts it (its block has a word that is no stopword); then the count for each pair.
    """
    partners = np.full(generated[-1], UNMATCHED, np.int32)
    counted = np.zeros(generated[-1], np.bool_)
    totals = np.zeros(len(generated) - 1, np.float64)
    room = 1
    for pair in range(len(totals)):
        room = max(room, generated[pair + 1] - generated[pair], edited[pair + 1] - edited[pair])
    work = np.empty((6, room), np.int32)
    word_heads = np.full(len(is_stopword), _NOWHERE, np.int32)
    pair_heads = np.empty(16 * room, np.int32)
    regions = np.empty((room + 2, 5), np.int64)

    for pair in range(len(totals)):
        base = generated[pair]
        a, b = ids[base : generated[pair + 1]], ids[edited[pair] : edited[pair + 1]]
        if len(a) == 0 or len(b) == 0:
            continue
        _chain_words(a, b, word_heads, work, autojunk and len(b) >= _AUTOJUNK_FROM)
        _chain_pairs(a, b, pair_heads, work)
        pending = _push(regions, 0, 0, len(a), 0, len(b), len(a))
        while pending:
            pending -= 1
            a_low, a_high = regions[pending, 0], regions[pending, 1]
            b_low, b_high = regions[pending, 2], regions[pending, 3]
            i, j, core = _longest_match(a, work, a_low, a_high, b_low, b_high, regions[pending, 4])
            # Popular words start no match, but they do extend one.
            size = core
            while i > a_low and j > b_low and a[i - 1] == b[j - 1]:
                i, j, size = i - 1, j - 1, size + 1
            while i + size < a_high and j + size < b_high and a[i + size] == b[j + size]:
                size += 1
            if size == 0:
                continue
            has_content = False
            for step in range(size):
                has_content = not is_stopword[a[i + step]]
                if has_content:
                    break
            for step in range(size):
                partners[np.uint64(base + i + step)] = j + step
                counted[np.uint64(base + i + step)] = has_content
            totals[pair] += size * has_content
            # A match as long as this one would have been chosen had it lain to the left.
            pending = _push(regions, pending, a_low, i, b_low, j, core - 1)
            pending = _push(regions, pending, i + size, a_high, j + size, b_high, core)
    return partners, counted, totals


@njit
def _push(
    regions: np.ndarray, count: int, a_low: int, a_high: int, b_low: int, b_high: int, limit: int
) -> int:
    regions[count, 0], regions[count, 1] = a_low, a_high
    regions[count, 2], regions[count, 3] = b_low, b_high
    regions[count, 4] = limit
    return count + ((a_low < a_high) & (b_low < b_high))


@njit
def _chain_words(
    a: np.ndarray, b: np.ndarray, heads: np.ndarray, work: np.ndarray, hide_popular: bool
) -> None:
    for j in range(len(b) - 1, -1, -1):
        place, word = np.uint64(j), np.uint32(b[np.uint64(j)])
        work[_SEED, place], work[_WORD_NEXT, place] = word, heads[word]
        heads[word] = j
    # difflib's autojunk: a word that makes up more than about 1% of b starts no match.
    for start in range(len(b) if hide_popular else 0):
        if heads[b[start]] != start:
            continue
        occurrences, j = 0, start
        while j != _NOWHERE:
            occurrences, j = occurrences + 1, work[_WORD_NEXT, j]
        if occurrences > len(b) // 100 + 1:
            heads[b[start]], j = _NOWHERE, start
            while j != _NOWHERE:
                work[_SEED, j] = UNMATCHED
                j = work[_WORD_NEXT, j]
    for i in range(len(a)):
        work[_WORD_CURSOR, i] = heads[np.uint32(a[i])]
    for j in range(len(b)):
        heads[np.uint32(b[j])] = _NOWHERE


@njit
def _chain_pairs(a: np.ndarray, b: np.ndarray, heads: np.ndarray, work: np.ndarray) -> None:
    """Chain by hash. A collision only adds a place that the search then rejects."""
    bits = 3
    while 1 << bits < 8 * len(b):
        bits += 1
    for bucket in range(1 << bits):
        heads[bucket] = _NOWHERE
    for j in range(len(b) - 2, -1, -1):
        head = _bucket(b[np.uint64(j)], b[np.uint64(j + 1)], bits)
        work[_PAIR_NEXT, np.uint64(j)] = heads[head]
        heads[head] = j
    reach = work[_REACH, len(a) - 1] = 1
    for i in range(len(a) - 2, -1, -1):
        place = heads[_bucket(a[np.uint64(i)], a[np.uint64(i + 1)], bits)]
        reach = 1 + reach * (place != _NOWHERE)
        work[_PAIR_CURSOR, np.uint64(i)], work[_REACH, np.uint64(i)] = place, reach


@njit
def _bucket(first: int, second: int, bits: int) -> np.uint64:
    key = np.uint64(first) << np.uint64(32) | np.uint64(second)
    return (key * _GOLDEN_RATIO) >> np.uint64(64 - bits)


@njit
def _first_from(work: np.ndarray, cursor: int, chain: int, i: int, b_low: int) -> int:
    """Move a cursor into the region. Regions only shrink, so it never has to go back."""
    j = work[cursor, np.uint64(i)]
    while j < b_low:
        j = work[chain, np.uint64(j)]
    work[cursor, np.uint64(i)] = j
    return j


@njit
def _longest_match(
    a: np.ndarray, work: np.ndarray, a_low: int, a_high: int, b_low: int, b_high: int, limit: int
) -> tuple[int, int, int]:
    """The longest common run in a region, earliest in a and then in b. None exceeds ``limit``."""
    best_i, best_j, best = a_low, b_low, 1
    limit = min(limit, b_high - b_low)
    i = a_low
    while i + best < a_high and best < limit:
        if work[_REACH, np.uint64(i)] <= best:
            i += work[_REACH, np.uint64(i)]
            continue
        j = _first_from(work, _PAIR_CURSOR, _PAIR_NEXT, i, b_low)
        while j + best < b_high and i + best < a_high and best < limit:
            could_win = a[np.uint64(i + best)] == work[_SEED, np.uint64(j + best)]
            if could_win and not (i > a_low and j > b_low and a[i - 1] == work[_SEED, j - 1]):
                size, most = 0, min(a_high - i, b_high - j)
                while size < most and a[np.uint64(i + size)] == work[_SEED, np.uint64(j + size)]:
                    size += 1
                if size > best:
                    best_i, best_j, best = i, j, size
            j = work[_PAIR_NEXT, np.uint64(j)]
        i += 1
    if best > 1:
        return best_i, best_j, best
    for i in range(a_low, a_high if limit > 0 else a_low):
        j = _first_from(work, _WORD_CURSOR, _WORD_NEXT, i, b_low)
        if j < b_high:
            return i, j, 1
    return a_low, b_low, 0
