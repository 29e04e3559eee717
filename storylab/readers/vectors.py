"""GloVe and word2vec files."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from storylab.errors import InputError, listing, quote
from storylab.text.folding import fold

MAX_DIMENSIONS = 10_000
MAX_NUMBERS = 2_000_000_000
MAX_WORD = 10_000
_MAX_LINE = 1 << 20
_NUMBERS_PER_BATCH = 1_000_000
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]+(\d{1,12})\s*")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)

Vectors = tuple[list[str], np.ndarray]


def read_vectors(path: Path, keep: Collection[str] | None, member: str | None) -> Vectors:
    """The words whose folded form is in ``keep``, with their vectors. A repeat is passed over."""
    try:
        with _open(path, member) as file:
            lines = enumerate(iter(partial(file.readline, _MAX_LINE), b""), start=1)
            number, first = next((line for line in lines if line[1].strip()), (1, b""))
            if b"\r" in first.strip():
                raise InputError(
                    f"{path}, line {number}: a carriage return is inside the line. Give a GloVe "
                    "or word2vec file whose lines end in LF or CRLF."
                )
            header = _HEADER.fullmatch(first)
            n_words, width = map(int, header.groups()) if header else (0, 0)
            _check_size(path, n_words, width)
            if header and _is_binary(file.peek(4096), width):  # type: ignore[attr-defined]
                batches = _binary_batches(file, path, n_words, width, keep)
            else:
                body = lines if header else chain([(number, first)], lines)
                batches = _text_batches(body, path, n_words, width, keep)
            found = list(batches)
    except _DAMAGE as error:
        raise InputError(f"{path}: cannot be read ({error}). Download it again.") from None
    words = [word for batch, _ in found for word in batch]
    if not words:
        cause = "the file has no vectors" if keep is None else "none of the words has a vector"
        raise InputError(f"{path}: {cause}. Check that it is the right file and language.")
    vectors = np.concatenate([vectors for _, vectors in found])
    firsts = sorted({word: row for row, word in reversed(list(enumerate(words)))}.values())
    if len(firsts) == len(words):
        return words, vectors
    return [words[row] for row in firsts], vectors[firsts]


def _open(path: Path, member: str | None) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return io.BufferedReader(_OPENERS.get(path.suffix.lower(), open)(path, "rb"), 1 << 16)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if member not in names and (member or len(names) != 1):
            raise InputError(
                f'{path} holds {listing(names)}. Choose one with member="...", or unpack it.'
            )
        return io.BufferedReader(archive.open(member or names[0]), 1 << 16)  # type: ignore[type-var]


def _check_size(path: Path, n_words: int, width: int) -> None:
    if width > MAX_DIMENSIONS or n_words * width > MAX_NUMBERS:
        raise InputError(
            f"{path}: over {MAX_DIMENSIONS:,} dimensions or {MAX_NUMBERS:,} numbers in all. "
            "Use smaller vectors."
        )


def _is_binary(start: bytes, width: int) -> bool:
    """After the first word, the text format has digits and the binary one has any bytes."""
    vector = start.lstrip().partition(b" ")[2][: 4 * width].partition(b"\n")[0]
    return bool(_CONTROL_BYTE.search(start)) or not (vector.isascii() or b"\t" in start)


def _binary_batches(
    file: IO[bytes], path: Path, n_words: int, width: int, keep: Collection[str] | None
) -> Iterator[Vectors]:
    record = re.compile(rb"\n?([^ ]{0,1000}) (.{%d})" % (4 * width), re.DOTALL)
    pending, seen = b"", 0
    while block := file.read(4 * _NUMBERS_PER_BATCH):
        pending, position, words, vectors = pending + block, 0, [], []
        while match := record.match(pending, position):
            position, seen = match.end(), seen + 1
            # The word2vec tool cuts long words in the middle of a character.
            word = match[1].decode(errors="replace")
            if keep is None or fold(word) in keep:
                words.append(word)
                vectors.append(match[2])
        pending = pending[position:]
        values = np.frombuffer(b"".join(vectors), "<f4").reshape(len(words), width)
        if not np.isfinite(values).all() or len(pending) > _MAX_LINE or seen > n_words:
            raise InputError(f"{path}: damaged at or before word {seen + 1}. Download it again.")
        yield words, values
    _check_count(path, seen, n_words)


def _text_batches(
    lines: Iterable[tuple[int, bytes]],
    path: Path,
    n_words: int,
    width: int,
    keep: Collection[str] | None,
) -> Iterator[Vectors]:
    batch: list[tuple[int, str, str]] = []
    seen = 0
    for number, raw in lines:
        if len(raw) == _MAX_LINE and not raw.endswith(b"\n"):
            raise InputError(
                f"{path}, line {number}: the line is over 1 MiB. Give a GloVe or word2vec file."
            )
        if not (raw := raw.rstrip(b" \t\r\n")):
            continue
        try:
            line = raw.decode().removeprefix("\ufeff").replace("\t", " ")
        except UnicodeError:
            raise InputError(
                f"{path}, line {number}: not UTF-8 text. Give a GloVe or word2vec file; export "
                "gensim's own format with save_word2vec_format."
            ) from None
        width = width or _width(line, path, number)
        word, _, values = line.partition(" ")
        if values.count(" ") != width - 1 or not values:
            word, values = _word_with_spaces(line, width, f"{path}, line {number}")
        if len(word) > MAX_WORD:
            raise InputError(
                f"{path}, line {number}: a word has over {MAX_WORD:,} characters. Delete the line."
            )
        seen += 1
        if keep is None or fold(word) in keep:
            batch.append((number, word, values))
        if seen % (_NUMBERS_PER_BATCH // width) == 0:
            _check_size(path, seen, width)
            yield _parsed(batch, path, width)
            batch = []
    _check_count(path, seen, n_words or seen)
    yield _parsed(batch, path, width)


def _width(line: str, path: Path, number: int) -> int:
    fields = [field for field in line.split(" ") if field][:0:-1]
    width = next((n for n, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))
    if not width:
        raise InputError(
            f"{path}, line {number}: {quote(line)} is not a word and its numbers, separated by "
            "spaces and with decimal points. Give a GloVe or word2vec file."
        )
    _check_size(path, 1, width)
    return width


def _word_with_spaces(line: str, width: int, where: str) -> tuple[str, str]:
    """GloVe 840B has words such as ``. . .``, so the numbers are counted from the end."""
    fields = [field for field in line.split(" ") if field]
    word = fields[:-width]
    surplus = len(word) > 1 and "." in word[-1] and _NUMBER.fullmatch(word[-1])
    if not word or surplus:
        raise InputError(
            f"{where}: expected a word and {width} numbers, not {len(fields) - 1}. Correct the "
            "line or, if the file is cut off, download it again."
        )
    return " ".join(word), " ".join(fields[-width:])


def _parsed(batch: list[tuple[int, str, str]], path: Path, width: int) -> Vectors:
    if not batch:
        return [], np.empty((0, width), np.float32)
    numbers, words, rows = zip(*batch, strict=True)
    try:
        values = np.loadtxt(rows, np.float32, comments=None, delimiter=" ", ndmin=2)
        if np.isfinite(values).all():
            return list(words), values
    except ValueError:
        pass
    if len(batch) == 1:
        raise InputError(
            f"{path}, line {numbers[0]}: the vector of {quote(words[0])} has something other than "
            f"{width} finite numbers. Correct or delete the line."
        )
    # Halving finds the faulty line.
    _parsed(batch[: len(batch) // 2], path, width)
    return _parsed(batch[len(batch) // 2 :], path, width)


def _check_count(path: Path, seen: int, declared: int) -> None:
    if seen != declared:
        raise InputError(
            f"{path}: the header says {declared:,} words, but the file has {seen:,}. "
            "Download it again or, if you shortened it, correct the header."
        )
