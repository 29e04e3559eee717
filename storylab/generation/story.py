"""A story as plain values, which is what a model is given and what a study stores."""

from msgspec import Struct
from msgspec.structs import replace

NARRATOR = "narrator"


class Card(Struct, frozen=True):
    slot: str  # place, challenge (set by the narrator), target (addressed by a move) or played
    namespace: str
    name: str
    text: str
    success_stakes: str = ""
    failure_stakes: str = ""


class Entry(Struct, frozen=True):
    scene: str
    entry: str
    character: str  # a key of the story's characters, or "narrator"
    format: str  # move, establishment, addition or conclusion
    text: str
    cards: tuple[Card, ...] = ()


class Character(Struct, frozen=True):
    name: str
    biography: str = ""


class Story(Struct, frozen=True):
    story: str
    characters: dict[str, Character]
    entries: tuple[Entry, ...]

    def before(self, position: int) -> tuple["Story", Entry]:
        """The story as it stood, and the entry that came next without its text."""
        return replace(self, entries=self.entries[:position]), replace(
            self.entries[position], text=""
        )

    def character(self, entry: Entry) -> Character:
        return self.characters.get(entry.character) or Character("")
