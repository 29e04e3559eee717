"""The pieces of context for an entry, in the order in which a model reads them."""

from collections.abc import Iterator
from typing import NamedTuple

from storylab.generation.story import Entry, Story

PARTS = ("name", "biography", "establishment", "history", "challenge", "cards", "entry")
_NAMESPACES = ("chartype", "goal", "person", "place", "thing", "strength", "weakness")
# A trained generator has one embedding for each, by position: only ever append.
LABELS = (
    *("separator", "character", *_NAMESPACES, "obstacle", "subplot"),
    *("name", "text", "success_stakes", "failure_stakes"),
    *("move", "establishment", "addition", "conclusion"),
    *("previous", "same_character", "other_character"),
)
_FIELDS = ("name", "text", "success_stakes", "failure_stakes")
_SUMMARY_SLOTS = {
    "move": ("target", "played"),
    "establishment": ("place",),
    "addition": ("challenge",),
}


class Segment(NamedTuple):
    part: str
    labels: tuple[str, ...]
    text: str
    keeps_end: bool = False  # an earlier entry's last words matter most


def build_segments(
    story: Story, position: int, entry: Entry, history: int, character_history: int
) -> list[Segment]:
    """The context of ``entry``, which follows the story's first ``position`` entries.

    Whatever is missing or empty takes no place.
    """
    character = story.character(entry)
    segments = [
        Segment("name", ("character", "name"), character.name),
        Segment("biography", ("character", "text"), character.biography),
    ]
    opening = _establishment(story, position, entry.scene)
    if opening is not None:
        segments += _summary(story.entries[opening], "establishment", ())
    earlier = _history(story, position, entry, opening, history, character_history)
    for count, other in enumerate(earlier, start=1):
        whose = "same_character" if other.character == entry.character else "other_character"
        segments += _summary(other, "history", ("previous",) * count + (whose,))
    own = ("move", "same_character") if earlier else ("move",)
    segments += _cards(entry, ("target",), "challenge", own)
    segments += _cards(entry, ("played",), "cards", own)
    return [segment for segment in segments if segment.text.strip()]


def _establishment(story: Story, position: int, scene: str) -> int | None:
    for index in reversed(range(position)):
        if story.entries[index].scene != scene:
            break
        if story.entries[index].format == "establishment":
            return index
    return None


def _history(
    story: Story, position: int, entry: Entry, opening: int | None, of_story: int, of_own: int
) -> list[Entry]:
    """The last entries of the story and of this character, oldest first, up to the one before."""
    found = []
    for index in reversed(range(position)):
        if of_story <= 0 and of_own <= 0:
            break
        other = story.entries[index]
        # Entries that only refresh a hand of cards say nothing.
        if index != opening and (
            other.text.strip() or (other.format in _SUMMARY_SLOTS and other.cards)
        ):
            is_own = other.character == entry.character
            if of_story > 0 or (is_own and of_own > 0):
                found.append(other)
            of_story, of_own = of_story - 1, of_own - is_own
    return found[::-1]


def _summary(entry: Entry, part: str, labels: tuple[str, ...]) -> list[Segment]:
    """An entry is summed up by its cards or, if it has none, by its text."""
    labels = (entry.format, *labels)
    cards = _cards(entry, _SUMMARY_SLOTS.get(entry.format, ()), part, labels)
    return list(cards) or [Segment(part, labels, entry.text, keeps_end=True)]


def _cards(
    entry: Entry, slots: tuple[str, ...], part: str, labels: tuple[str, ...]
) -> Iterator[Segment]:
    for card in (card for card in entry.cards if card.slot in slots):
        for name in _FIELDS:
            if (text := getattr(card, name)).strip():
                yield Segment(part, (*labels, card.namespace, name), text)
