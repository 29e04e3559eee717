"""Compiled passes over UTF-8 bytes: find the tokens, then number the distinct ones.

Every buffer ends in PADDING spare bytes, because these passes read eight bytes at a time.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

PADDING = 16

# What a code point is to the tokeniser. SOLO characters are tokens by themselves.
UNCLASSIFIED, SEPARATOR, LETTER, MARK, SOLO = range(5)

_ASCII_LETTER = np.array([chr(code).isalnum() for code in range(128)], np.uint8)
_HIGH_BITS = np.uint64(0x8080808080808080)
_HEAD_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(17)], np.uint64)
_TAIL_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(17)], np.uint64)
_ROOT_TWO = np.uint64(0x6A09E667F3BCC909)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = -1


def _load_unaligned(_context: Any, data: Any, position: Any) -> Any:
    """Load ``data[position:position + 8]`` as one integer, wherever it is aligned."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        wide = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(address, wide), align=1)

    return types.uint64(data, types.int64), generate


_eight_bytes: Any = intrinsic(_load_unaligned)


@njit(inline="always")
def decode(data: np.ndarray, position: int) -> tuple[int, int]:
    """The non-ASCII code point at a position, and its width in bytes."""
    lead = np.int64(data[position])
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0x7F >> width)
    for step in range(1, width):
        code = (code << 6) | (np.int64(data[position + step]) & 0x3F)
    return min(int(code), 0x10FFFF), width


@njit(cache=True, nogil=True)
def unclassified_code_points(data: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Every occurrence of a non-ASCII code point that ``kinds`` does not know yet."""
    found = np.empty(len(data) // 2, np.int32)
    count = position = 0
    while position < len(data) - PADDING:
        if not _eight_bytes(data, position) & _HIGH_BITS:
            position += 8
        elif data[position] < 128:
            position += 1
        else:
            code, width = decode(data, position)
            position += width
            if kinds[code] == UNCLASSIFIED:
                found[count] = code
                count += 1
    return found[:count]


@njit(cache=True, nogil=True)
def find_tokens(
    data: np.ndarray, offsets: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's start and end in turn, and where each text's tokens begin."""
    edges = np.empty(len(data) + len(offsets), np.int32)
    token_offsets = np.empty(len(offsets), np.int64)
    token_offsets[0] = count = 0
    for text in range(len(offsets) - 1):
        position, end = offsets[text], offsets[text + 1]
        inside = 0
        while position < end:
            # Word boundaries are unpredictable, so ASCII records them without branching.
            if position + 8 <= end and not _eight_bytes(data, position) & _HIGH_BITS:
                for step in range(8):
                    letter = _ASCII_LETTER[data[np.uint64(position + step)]]
                    edges[np.uint64(count)] = position + step
                    count += letter ^ inside
                    inside = letter
                position += 8
                continue
            if data[position] < 128:
                kind, width = SEPARATOR + _ASCII_LETTER[data[position]], 1
            else:
                code, width = decode(data, position)
                kind = kinds[code]
            if kind == MARK:
                # A mark extends the token before it and starts none, so NFD splits as NFC does.
                if not inside and count > 2 * token_offsets[text] and edges[count - 1] == position:
                    edges[count - 1] += width
            else:
                edges[count] = position
                count += (kind == LETTER) ^ inside
                inside = kind == LETTER
                if kind == SOLO:
                    edges[count], edges[count + 1] = position, position + width
                    count += 2
            position += width
        if inside:
            edges[count] = end
            count += 1
        token_offsets[text + 1] = count // 2
    return edges[:count], token_offsets


@njit
def _same_token(data: np.ndarray, edges: np.ndarray, first: int, second: int) -> bool:
    start, other = edges[2 * first], edges[2 * second]
    length = edges[2 * first + 1] - start
    same = length == edges[2 * second + 1] - other
    for step in range(length if same else 0):
        same &= data[start + step] == data[other + step]
    return same


@njit
def _hash(head: np.uint64, tail: np.uint64) -> np.uint64:
    return head * _GOLDEN_RATIO + tail * _ROOT_TWO


@njit(cache=True, nogil=True)
def number_tokens(data: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give equal tokens one id, ignoring ASCII case.

    Returns the ids and, for each id, its first token and whether it may have non-ASCII bytes.
    A token of up to 16 bytes is its own key, so nearly all are compared as two integers.
    """
    lowered = np.empty_like(data)
    for position in range(len(data)):
        # Digits have the case bit already, and other ASCII is in no token.
        lowered[position] = data[position] | (0x20 if data[position] < 128 else 0)
    n_tokens = len(edges) // 2
    ids = np.empty(n_tokens, np.int32)
    keys = np.empty(2 * n_tokens, np.uint64)
    firsts = np.empty(n_tokens, np.int32)
    non_ascii = np.empty(n_tokens, np.bool_)
    n_ids = token = 0
    bits = 11 if n_tokens < 1024 else 17
    while token < n_tokens:
        slots = np.full(1 << bits, _EMPTY, np.int32)
        shift, last_slot = np.uint64(64 - bits), np.uint64(len(slots) - 1)
        for known in range(n_ids):
            slot = _hash(keys[2 * known], keys[2 * known + 1]) >> shift
            while slots[slot] != _EMPTY:
                slot = (slot + np.uint64(1)) & last_slot
            slots[slot] = known
        while token < n_tokens:
            start = edges[np.uint64(2 * token)]
            length = np.uint64(edges[np.uint64(2 * token + 1)] - start)
            if length <= 16:
                head = _eight_bytes(lowered, start) & _HEAD_MASKS[length]
                tail = _eight_bytes(lowered, start + 8) & _TAIL_MASKS[length]
            else:
                # No short token has a head of zero.
                head = tail = np.uint64(0)
                for position in range(start, edges[2 * token + 1]):
                    tail = (tail + lowered[position]) * _GOLDEN_RATIO
            slot = _hash(head, tail) >> shift
            found = slots[slot]
            while found != _EMPTY:
                key = np.uint64(2 * found)
                differs = keys[key] ^ head | keys[key + np.uint64(1)] ^ tail
                if not differs and (head != 0 or _same_token(lowered, edges, token, firsts[found])):
                    break
                slot = (slot + np.uint64(1)) & last_slot
                found = slots[slot]
            if found == _EMPTY:
                if 2 * n_ids == len(slots):
                    break
                found = slots[slot] = n_ids
                keys[2 * found], keys[2 * found + 1], firsts[found] = head, tail, token
                non_ascii[found] = (head | tail) & _HIGH_BITS != 0 or length > 16
                n_ids += 1
            ids[np.uint64(token)] = found
            token += 1
        bits += 2
    return ids, firsts[:n_ids], non_ascii[:n_ids]
