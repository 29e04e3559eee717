"""Longest common subsequences, for ROUGE-L, ROUGE-Lsum and ROUGE-W."""

import numpy as np
from numba import njit

_ONE = np.uint64(1)
_ALL_BITS = np.uint64(0xFFFFFFFFFFFFFFFF)


@njit(inline="always")
def _lcs(
    rows: np.ndarray, columns: np.ndarray, masks: np.ndarray, carries: np.ndarray, table: np.ndarray
) -> int:
    """The LCS length, 64 rows at a time (the bit-vector method of Crochemore et al. 2001).

    A ``table`` that is not empty receives a bit for each cell: 0 where it exceeds the one above.
    ``masks`` is zero for every word, before and after.
    """
    length = 0
    carries[: len(columns)] = 0
    for strip in range((len(rows) + 63) // 64):
        words = rows[64 * strip : 64 * strip + 64]
        for bit in range(len(words)):
            masks[np.uint32(words[bit])] |= _ONE << np.uint64(bit)
        state = _ALL_BITS
        for column in range(len(columns)):
            matched = state & masks[np.uint32(columns[column])]
            total = state + matched + carries[column]
            carries[column] = (matched | (state & ~total)) >> np.uint64(63)
            state = total | (state ^ matched)
            if len(table):
                table[strip * len(columns) + column] = state
        for bit in range(len(words)):
            masks[np.uint32(words[bit])] = 0
            length += int(np.int64(~state >> np.uint64(bit) & _ONE))
    return length


@njit(cache=True, nogil=True)
def lcs_lengths(
    ids: np.ndarray, generated: np.ndarray, edited: np.ndarray, n_ids: int
) -> np.ndarray:
    """The LCS length of each pair of texts, given as offsets into ``ids``."""
    lengths = np.empty(len(generated) - 1, np.float64)
    masks, carries = np.zeros(n_ids, np.uint64), np.empty(len(ids), np.uint64)
    no_table = np.empty(0, np.uint64)
    for pair in range(len(lengths)):
        a, b = ids[generated[pair] : generated[pair + 1]], ids[edited[pair] : edited[pair + 1]]
        lengths[pair] = _lcs(b, a, masks, carries, no_table)
    return lengths


@njit(cache=True, nogil=True)
def union_lcs_lengths(
    ids: np.ndarray, generated: np.ndarray, edited: np.ndarray, n_ids: int, lines: np.ndarray
) -> np.ndarray:
    """Summary-level LCS (Lin 2004, 3.2): each edited line against every generated line.

    ``lines`` numbers each token's line. Ties between subsequences fall as in rouge-score.
    """
    lengths = np.zeros(len(generated) - 1, np.float64)
    masks, carries = np.zeros(n_ids, np.uint64), np.empty(len(ids), np.uint64)
    unclaimed = np.zeros(n_ids, np.int32)
    in_union = np.zeros(len(ids), np.bool_)
    table = np.empty(1, np.uint64)
    for pair in range(len(lengths)):
        row_start = edited[pair]
        while row_start < edited[pair + 1]:
            rows = ids[row_start : _line_end(lines, row_start, edited[pair + 1])]
            start = generated[pair]
            while start < generated[pair + 1]:
                columns = ids[start : _line_end(lines, start, generated[pair + 1])]
                cells = (len(rows) + 63) // 64 * len(columns)
                if cells > len(table):
                    table = np.empty(cells, np.uint64)
                _lcs(rows, columns, masks, carries, table)
                i, j = len(rows) - 1, len(columns) - 1
                while i >= 0 and j >= 0:
                    if rows[i] == columns[j]:
                        in_union[row_start + i] = True
                        i, j = i - 1, j - 1
                    elif table[i // 64 * len(columns) + j] >> np.uint64(i % 64) & _ONE:
                        i -= 1
                    else:
                        j -= 1
                start += len(columns)
            row_start += len(rows)
        # A generated token may be in several lines' unions, but counts once.
        for token in range(generated[pair], generated[pair + 1]):
            unclaimed[ids[token]] += 1
        for token in range(edited[pair], edited[pair + 1]):
            if in_union[token] and unclaimed[ids[token]] > 0:
                unclaimed[ids[token]] -= 1
                lengths[pair] += 1
        for token in range(generated[pair], generated[pair + 1]):
            unclaimed[ids[token]] = 0
    return lengths


@njit(inline="always")
def _line_end(lines: np.ndarray, start: int, stop: int) -> int:
    end = start + 1
    while end < stop and lines[end] == lines[start]:
        end += 1
    return end


@njit(cache=True, nogil=True)
def weighted_lcs_scores(
    ids: np.ndarray, generated: np.ndarray, edited: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """Weighted LCS (Lin 2004, 4), where a run of k matches is worth ``worth[k]``."""
    results = np.empty(len(generated) - 1, np.float64)
    scores, runs = np.empty(len(worth), np.float64), np.empty(len(worth), np.int32)
    for pair in range(len(results)):
        a, b = ids[generated[pair] : generated[pair + 1]], ids[edited[pair] : edited[pair + 1]]
        scores[: len(a)], runs[: len(a)] = 0, 0
        score = 0.0
        for word in b:
            score, diagonal_score, diagonal_run = 0.0, 0.0, 0
            for i in range(len(a)):
                above_score, above_run = scores[i], runs[i]
                if a[i] == word:
                    score = diagonal_score - worth[diagonal_run] + worth[diagonal_run + 1]
                    runs[i] = diagonal_run + 1
                else:
                    score, runs[i] = max(score, above_score), 0
                scores[i], diagonal_score, diagonal_run = score, above_score, above_run
        results[pair] = score
    return results
