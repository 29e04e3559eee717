"""Fit an entry and its context to a budget of tokens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from storylab.errors import InputError, check_choice, check_whole
from storylab.generation.allocation import cassowary, naive
from storylab.generation.segments import Segment, build_segments
from storylab.generation.story import Entry, Story

METHODS = ("naive", "cassowary")
MAX_HISTORY = 100
# Lowest first. Among parts of one kind, the later entry and the earlier field come first.
_RISING = ("biography", "establishment", "history", "cards", "challenge", "name", "entry")
_PRIORITIES = {part: rank for rank, part in enumerate(_RISING)}

Tokenize = Callable[[str], Sequence[Any]]


class Piece(NamedTuple):
    """A segment as packed. Its lengths count its separator, and the entry's its end token."""

    segment: Segment
    all_tokens: Sequence[Any]
    full: int
    kept: int

    @property
    def tokens(self) -> Sequence[Any]:
        n = min(max(self.kept - 1, 0), len(self.all_tokens))
        return self.all_tokens[-n:] if n and self.segment.keeps_end else self.all_tokens[:n]


@dataclass(frozen=True)
class Packing:
    """How an entry's context is built and cut.

    Args:
        budget: tokens for the context and the entry together.
        method: ``"cassowary"``, or ``"naive"``, which caps each segment and cuts off the end.
        history, character_history: how many earlier entries, of the story and of the character.
    """

    budget: int = 1024
    method: str = "cassowary"
    history: int = 0
    character_history: int = 0

    def __post_init__(self) -> None:
        check_whole("budget", self.budget, 16, 1_000_000)
        check_choice("method", self.method, METHODS)
        for name in ("history", "character_history"):
            check_whole(name, getattr(self, name), 0, MAX_HISTORY)

    @property
    def entry_target(self) -> int:
        """The paper's 256 of 1,024 tokens, in proportion."""
        return self.budget // 4

    @property
    def segment_target(self) -> int:
        """The paper's 100 of 1,024 tokens, in proportion."""
        return max(2, self.budget * 100 // 1024)

    def example(self, story: Story, position: int, tokenize: Tokenize) -> list[Piece]:
        """The context and then the entry itself, for training."""
        entry = story.entries[position]
        segments = build_segments(story, position, entry, self.history, self.character_history)
        return self._pack(
            [*segments, Segment("entry", ("move",), entry.text)], tokenize, self.budget
        )

    def prompt(
        self, story: Story, position: int, entry: Entry, tokenize: Tokenize, room: int
    ) -> list[Piece]:
        """The context alone, leaving ``room``. Nothing in it depends on the entry's text."""
        if room >= self.budget:
            raise InputError(f"A budget of {self.budget} leaves no context beside {room} tokens.")
        segments = build_segments(story, position, entry, self.history, self.character_history)
        return self._pack(segments, tokenize, self.budget - room)

    def _pack(self, segments: list[Segment], tokenize: Tokenize, budget: int) -> list[Piece]:
        tokens = [tokenize(segment.text) for segment in segments]
        full = [len(each) + 1 for each in tokens]
        targets = [self.segment_target] * len(segments)
        if has_entry := bool(segments) and segments[-1].part == "entry":
            full[-1] += 1
            targets[-1] = budget if self.method == "naive" else self.entry_target
        if self.method == "naive":
            kept = naive(full, targets, budget)
        else:
            priorities = [
                (_PRIORITIES[segment.part], segment.labels.count("previous"), -index)
                for index, segment in enumerate(segments)
            ]
            kept = cassowary(full, priorities, targets, has_entry, budget)
        return list(map(Piece._make, zip(segments, tokens, full, kept, strict=True)))


def as_tokenizer(tokenizer: Any) -> Tokenize:
    """Any function from text to tokens, or an object with ``encode``, with a cache.

    Without one, a token is a run of word characters or of other marks, as in the corpus's counts.
    """
    if tokenizer is None:
        tokenizer = re.compile(r"\w+|[^\w\s]+").findall
    encode = getattr(tokenizer, "encode", tokenizer)
    if isinstance(tokenizer, str) or not callable(encode):
        raise InputError("tokenizer must be a function from text to tokens, or have encode().")
    options = {}
    if hasattr(tokenizer, "split_special_tokens"):
        # For transformers, a story that spells out "<|endoftext|>" has not ended.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}

    @lru_cache(maxsize=20_000)
    def tokenize(text: str) -> Sequence[Any]:
        tokens = encode(text.strip(), **options)
        return getattr(tokens, "ids", tokens)

    return tokenize
