"""Compiled comparison of atoms up to a renaming of their characters.

An atom is a list of facts, each one integer: its label, first character and second character.
"""

import numpy as np
from numba import njit

N_LABELS, CHARACTER_BITS = 48, 6
# Cells that the search for one atom's nearest neighbour may visit: about a second's work.
BUDGET = 500_000_000
_WIDTH = 1 << CHARACTER_BITS
_MIX = np.uint64(0x9E3779B97F4A7C15)


@njit
def _parts(fact: int) -> tuple[int, int, int]:
    return fact >> 2 * CHARACTER_BITS, (fact >> CHARACTER_BITS) % _WIDTH, fact % _WIDTH


@njit
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(31))) * _MIX
    return value ^ (value >> np.uint64(29))


@njit
def _common(a: int, b: int) -> int:
    bits, count = a & b, 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@njit(cache=True, nogil=True)
def renumbered(facts: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number each atom's characters from 0, best connected first, and hash it without names."""
    result, hashes = np.empty_like(facts), np.zeros(len(offsets) - 1, np.uint64)
    pulls, numbers = np.empty(_WIDTH, np.int64), np.empty(_WIDTH, np.int64)
    colours, sums = np.empty(_WIDTH, np.uint64), np.empty(_WIDTH, np.uint64)
    for atom in range(len(hashes)):
        own = facts[offsets[atom] : offsets[atom + 1]]
        pulls[:] = 0
        for fact in own:
            _, x, y = _parts(fact)
            pulls[x] += 1
            pulls[y] += 1
        n = np.count_nonzero(pulls)
        for number in range(n):
            chosen = pulls.argmax()
            numbers[chosen], pulls[chosen] = number, -(1 << 60)
            for fact in own:
                _, x, y = _parts(fact)
                if chosen in (x, y):
                    pulls[x + y - chosen] += 1 << 20
        new = result[offsets[atom] : offsets[atom + 1]]
        for index, fact in enumerate(own):
            label, x, y = _parts(fact)
            new[index] = (label << CHARACTER_BITS | numbers[x]) << CHARACTER_BITS | numbers[y]
        colours[:n] = 1
        for _ in range(3):
            sums[:n] = colours[:n]
            for fact in new:
                label, x, y = _parts(fact)
                sums[x] += _mixed(colours[y] * _MIX + np.uint64(3 * label + (x == y)))
                sums[y] += _mixed(colours[x] * _MIX + np.uint64(3 * label + 2))
            for x in range(n):
                colours[x] = _mixed(sums[x])
        hashes[atom] = colours[:n].sum()
    return result, hashes


@njit
def _layout(facts: np.ndarray, least: int, forward: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's labels as bits, and each character's count of each label, out and in.

    With ``forward``, a fact counts only for the earlier of its two characters.
    """
    n = least
    for fact in facts:
        _, x, y = _parts(fact)
        n = max(n, x + 1, y + 1)
    bits, counts = np.zeros((n, n), np.int64), np.zeros((n, 2 * N_LABELS), np.uint8)
    for fact in facts:
        label, x, y = _parts(fact)
        bits[x, y] |= 1 << label
        counts[x, label] += x < y or (x > y and not forward)
        counts[y, N_LABELS + label] += y < x or (y > x and not forward)
    return bits, counts


@njit
def _twins(bits: np.ndarray) -> np.ndarray:
    """For each character, the last one before it that could take its place; otherwise -1."""
    twins = np.full(len(bits), -1)
    for v in range(len(bits)):
        for w in range(v):
            alike = bits[v, v] == bits[w, w] and bits[v, w] == bits[w, v]
            for x in range(len(bits) if alike else 0):
                if x != v and x != w:
                    alike &= bits[v, x] == bits[w, x] and bits[x, v] == bits[x, w]
            if alike:
                twins[v] = w
    return twins


@njit
def _most_shared(
    a: np.ndarray, a_counts: np.ndarray, other: np.ndarray, beat: int, most: int, budget: int
) -> tuple[int, int]:
    """The most facts shared under one renaming, or ``beat`` if that is more; and the budget left.

    Branch and bound. Each unnamed character hopes for its best free partner, and each free
    partner for its best unnamed character; the lower of the two sums bounds what can follow.
    """
    b, b_counts = _layout(other, len(a), False)
    n, m = len(a), len(b)
    # gains[depth, u, v]: the facts that naming u as v would share, given the first names.
    gains, hopes = np.empty((n + 1, n, m), np.int32), np.zeros((n, m), np.int32)
    for u in range(n):
        for v in range(m):
            gains[0, u, v], hope = _common(a[u, u], b[v, v]), 0
            for label in range(2 * N_LABELS):
                hope += min(a_counts[u, label], b_counts[v, label])
            hopes[u, v] = hope
    a_twins, b_twins = _twins(a), _twins(b)
    names, scores, free = np.full(n, -1), np.zeros(n + 1, np.int64), np.ones(m, np.bool_)
    untried, columns = np.zeros((n, m), np.bool_), np.empty(m, np.int32)
    depth, arrived, budget = 0, True, budget - n * m * (m + 8)
    while depth >= 0 and beat < most and budget > 0:
        if arrived:
            budget -= (n - depth + 2) * m
            by_rows, columns[:] = 0, 0
            for u in range(depth, n):
                best = 0
                for v in range(m):
                    value = (gains[depth, u, v] + hopes[u, v]) * free[v]
                    best, columns[v] = max(best, value), max(columns[v], value)
                by_rows += best
            beat = max(beat, scores[depth])
            if scores[depth] + min(by_rows, columns.sum()) <= beat:
                depth, arrived = depth - 1, False
                continue
            # Of renamings that differ only in twins, one is enough.
            after = names[a_twins[depth]] if a_twins[depth] >= 0 else -1
            for v in range(m):
                is_first = b_twins[v] < 0 or not free[b_twins[v]]
                untried[depth, v] = free[v] and v > after and is_first
        else:
            free[names[depth]] = True
        name, best = -1, -1
        for v in range(m):
            value = 2 * gains[depth, depth, v] + hopes[depth, v]
            if untried[depth, v] and value > best:
                name, best = v, value
        arrived = name >= 0
        if not arrived:
            depth -= 1
            continue
        untried[depth, name], free[name], names[depth] = False, False, name
        scores[depth + 1] = scores[depth] + gains[depth, depth, name]
        for u in range(depth + 1, n):
            for v in range(m):
                shared = _common(a[u, depth], b[v, name]) + _common(a[depth, u], b[name, v])
                gains[depth + 1, u, v] = gains[depth, u, v] + shared
        depth += 1
    return beat, budget


@njit(cache=True, nogil=True)
def first_equal(facts: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """For each atom, the first that is the same up to renaming."""
    firsts, order, distinct = np.arange(len(hashes)), np.argsort(hashes, kind="mergesort"), [0][:0]
    for place, atom in enumerate(order):
        if place and hashes[atom] != hashes[order[place - 1]]:
            distinct.clear()
        own = facts[offsets[atom] : offsets[atom + 1]]
        for other in distinct:
            theirs, size = facts[offsets[other] : offsets[other + 1]], len(own)
            if len(theirs) == size:
                a, counts = _layout(own, 0, True)
                shared, left = _most_shared(a, counts, theirs, size - 1, size, BUDGET)
                # If no search can tell them apart, their equal hashes decide.
                if shared == size or left <= 0:
                    firsts[atom] = other
                    break
        if firsts[atom] == atom:
            distinct.append(atom)
    return firsts


@njit(cache=True, nogil=True)
def nearest_similarity(
    facts: np.ndarray,
    offsets: np.ndarray,
    old: np.ndarray,
    only_in: np.ndarray,
    wanted: np.ndarray,
    budget: int,
) -> np.ndarray:
    """For each wanted (atom, story), the highest Jaccard with an old atom, and whether it is sure.

    Old atoms that are ``only_in`` that story do not count. Shared labels bound shared facts, so
    few candidates need a search.
    """
    labels, sizes = np.zeros((N_LABELS, len(old)), np.int16), np.empty(len(old), np.float32)
    for index, atom in enumerate(old):
        sizes[index] = offsets[atom + 1] - offsets[atom]
        for fact in facts[offsets[atom] : offsets[atom + 1]]:
            labels[_parts(fact)[0], index] += 1
    found = np.ones((len(wanted), 2))
    most, bounds = np.empty(len(old), np.int16), np.empty(len(old), np.float32)
    for row in range(len(wanted)):
        atom, story = wanted[row]
        own = facts[offsets[atom] : offsets[atom + 1]]
        most[:] = 0
        for label, count in enumerate(np.bincount(own >> 2 * CHARACTER_BITS).astype(np.int16)):
            for index in range(len(old) if count else 0):
                most[index] += min(labels[label, index], count)
        for index in range(len(old)):
            bounds[index] = np.float32(most[index]) / (
                np.float32(len(own)) + sizes[index] - np.float32(most[index])
            )
        a, counts = _layout(own, 0, True)
        shared, either, left, ceiling = 0, 1, budget, 1.0
        # The likeliest candidates go first, a band at a time.
        while ceiling > shared / either and left > 0:
            floor = ceiling - 1 / 16
            for near in np.flatnonzero((bounds > floor) & (bounds <= ceiling)):
                total = len(own) + int(sizes[near])
                beat = shared * total // (shared + either)
                if left > 0 and most[near] > beat and (story < 0 or only_in[near] != story):
                    theirs = facts[offsets[old[near]] : offsets[old[near] + 1]]
                    # No one candidate may use up what the others need.
                    allowed = min(left, budget // 4)
                    best, unused = _most_shared(a, counts, theirs, beat, most[near], allowed)
                    left -= allowed - unused
                    found[row, 1] *= unused > 0
                    if best > beat:
                        shared, either = int(best), int(total - best)
            ceiling = floor
        found[row, 0] = shared / either
        found[row, 1] *= left > 0
    return found
