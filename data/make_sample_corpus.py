"""Write the synthetic export in data/sample: ``python data/make_sample_corpus.py [FOLDER]``.

Everything here is made up, in the format of Storium's JSON export 0.9.2. The effects that the
tests recover are planted below; none was chosen to resemble a paper.
"""

import gzip
import io
import json
import re
import sys
import tarfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

SEED = 23
ARCHIVE = "synthetic_export.tar.gz"
# For each topic: 15 nouns, 5 verbs and 5 adjectives.
_WORDS = {
    "sea": "ship harbour anchor sailor mast deck tide wave reef voyage hull rudder island ocean "
    "lighthouse sailed rowed moored drifted capsized nautical coastal stormy seaworthy tidal",
    "battle": "sword shield spear armour soldier archer army siege arrow helmet warrior cavalry "
    "fortress enemy dagger attacked fought stabbed ambushed besieged fierce armed hostile "
    "victorious deadly",
    "kitchen": "bread soup butter onion cheese oven garlic flour pepper stew pastry sauce supper "
    "sugar saucepan baked cooked roasted fried simmered delicious spicy creamy tasty crispy",
    "forest": "oak pine fern moss deer owl squirrel thicket branch leaf meadow birch woodland "
    "acorn badger sprouted blossomed nested grazed foraged leafy mossy wooded lush grassy",
    "music": "violin piano melody song choir drum flute trumpet concert singer chord guitar "
    "orchestra tune ballad sang hummed strummed danced rehearsed musical rhythmic lyrical "
    "acoustic melodic",
    "medicine": "doctor nurse fever wound bandage patient surgeon hospital medicine infection "
    "cough vaccine clinic symptom disease healed cured diagnosed treated prescribed sick "
    "medical contagious surgical feverish",
    "law": "judge jury lawyer verdict trial witness court prison testimony attorney lawsuit "
    "statute defendant prosecutor appeal accused convicted sentenced acquitted testified guilty "
    "legal criminal innocent judicial",
    "machines": "engine gear piston valve turbine motor wire battery circuit robot lever boiler "
    "pump generator cylinder welded assembled calibrated soldered repaired mechanical electric "
    "hydraulic automatic magnetic",
}
TOPICS = {name: words.split() for name, words in _WORDS.items()}
FILLERS = ["morning", "moment", "corner", "stranger", "friend", "window", "evening", "road"]


def _chain(order: str) -> dict[str, str]:
    names = order.split()
    return dict(zip(names, [*names[1:], names[0]], strict=True))


_FIRST = _chain("sea battle medicine kitchen music law machines forest")
_SECOND = _chain("sea machines music forest medicine law kitchen battle")
# A role's next entry with a topic takes this successor with the chance SUCCESSOR_CHANCE, the
# world's own topic with WORLD_TOPIC_CHANCE, and otherwise any topic. The third world is the
# first under another name, so that no test should tell them apart.
SUCCESSORS = {"Synthetic Coast": _FIRST, "Synthetic Foundry": _SECOND, "Synthetic Isles": _FIRST}
WORLD_TOPICS = {"Synthetic Coast": "sea", "Synthetic Foundry": "machines", "Synthetic Isles": "sea"}
SUCCESSOR_CHANCE, WORLD_TOPIC_CHANCE = 0.6, 0.2
# Stories without a world draw every topic afresh.
N_STORIES = {"Synthetic Coast": 20, "Synthetic Foundry": 18, "Synthetic Isles": 14, None: 8}
FUNCTION_WORD_CHANCE = 0.04
FUNCTION_WORD_ENTRIES = [
    "Yes, so it was.",
    "But why would they?",
    "And then there was no more of it.",
    "It was not for us, nor for them.",
    "So be it, if you must.",
    "What of it? We were there too.",
]
# N, V and A are the topic's nouns, verbs and adjectives; F is a filler.
TEMPLATES = [
    "They V near the A N while the N was still by the N.",
    "By the F, she had V with the N and the A N.",
    "The A N was behind the N, so we V beside the N.",
    "“Where is the A N?” he said, and V by the N.",
    "Nobody V until the N and the N were both *A*.",
    "There was the N, the N and, past the F, the A N.",
    "I V for the N, though the N was too A for the N.",
]
NAMES = ["Orsolya", "Tamsin", "Bede", "Ilario", "Nkechi", "Wendell", "Maren", "Quill"]
NAMESPACES = {
    "chartype": "Nature",
    "goal": "Goal",
    "person": "Character",
    "place": "Place",
    "thing": "Asset",
    "strength": "Strength",
    "weakness": "Weakness",
    "obstacle": "Obstacle",
    "subplot": "Subplot",
}
_NULL_IN_A_CARD = dict.fromkeys(
    [
        *("success_stakes", "failure_stakes", "via_wild_exchanged_for", "world_card_id"),
        *("author_character_seq_id", "redacted", "stack_size", "image", "challenge_points"),
        *("challenge_points_polarities", "suggested_stack_size", "suggested_success_stakes"),
        *("suggested_failure_stakes", "suggested_challenge_points"),
        *("suggested_strength_card_id", "suggested_weakness_card_id"),
    ]
)
_NULL_IN_AN_ENTRY = dict.fromkeys(
    [
        *("place_card", "target_challenge_card", "challenge_completion_polarity", "image"),
        *("revisions_requested", "revision_request_reason", "redacted"),
    ]
)

Json = dict[str, Any]
# Takes a topic and what to write: "name", "line" (on a card) or "entry".
Prose = Callable[[str, str], str]


class StoryWriter:
    """One story. The benchmarks use it too, with prose and chains of their own."""

    def __init__(
        self,
        random: Random,
        prose: Prose,
        topics: list[str],
        next_topic: Callable[[str], str],
        n_users: int,
    ) -> None:
        self.random, self.prose, self.topics, self.next_topic = random, prose, topics, next_topic
        self.users = [f"u{n:05}" for n in random.sample(range(n_users), random.randint(4, 6))]
        self.cards: list[Json] = []
        self.last_topics: dict[str, str] = {}
        self.n_entries = 0

    def story(self, number: int, world: str | None, scene_sizes: list[int], n_cards: int) -> Json:
        random = self.random
        characters = [
            {
                "character_seq_id": str(seat),
                "name": name,
                "user_pid": user,
                "description": self._any_prose("entry") if random.random() < 0.9 else None,
            }
            for seat, (name, user) in enumerate(
                zip(random.sample(NAMES, 6), self.users, strict=False)
            )
        ]
        kinds = list(NAMESPACES)
        self.cards = [self._card(index, kinds[index % len(kinds)]) for index in range(n_cards)]
        self.cards[0] |= {"is_wild": True, "name": None, "description": None}
        is_finished = random.random() < 0.3
        scenes = [
            {
                "entries": list(self._scene(size)),
                "is_final": is_finished and index == len(scene_sizes),
                "is_ended": is_finished or index < len(scene_sizes),
            }
            for index, size in enumerate(scene_sizes, start=1)
        ]
        return {
            "game_pid": f"s{number:05}",
            "details": {"world": {"name": world}, "narrator_user_pid": self.users[0]},
            "characters": characters,
            "cards": self.cards,
            "scenes": scenes,
            "completed_at": None,
            "synthetic": True,
        }

    def _any_prose(self, kind: str) -> str:
        return self.prose(self.random.choice(self.topics), kind)

    def _card(self, index: int, namespace: str) -> Json:
        random, topic = self.random, self.random.choice(self.topics)
        card = _NULL_IN_A_CARD | {
            "card_id": str(index),
            "namespace": namespace,
            "pretty_namespace": NAMESPACES[namespace],
            "name": self.prose(topic, "name"),
            "description": self.prose(topic, "line") if random.random() < 0.95 else None,
            "polarity": {"strength": 1, "weakness": -1}.get(namespace, 0),
            "author_user_pid": random.choice([*self.users, "worldsmith", None]),
            "is_wild": False,
            "is_edited": random.choice([True, False, False, None]),
            "is_deleted": False,
        }
        if namespace in ("obstacle", "person"):
            card["success_stakes"] = self.prose(topic, "line")
            card["failure_stakes"] = self.prose(topic, "line") if random.random() < 0.9 else None
        return card

    def _pick(self, *namespaces: str) -> Json:
        return self.random.choice([card for card in self.cards if card["namespace"] in namespaces])

    def _scene(self, size: int) -> Iterator[Json]:
        random, challenge = self.random, self._pick("obstacle", "person")
        for index in range(size):
            # The last character never posts; the first is played by the narrator's user.
            seat = random.choice([0, *list(range(1, len(self.users) - 1)) * 3])
            if index == 0:
                place = self._pick("place") if random.random() < 0.8 else None
                yield self._entry(
                    None, "establishment", place_card=place, challenge_cards=[challenge]
                )
            elif index == size - 1:
                yield self._entry(None, "conclusion")
            elif (draw := random.random()) < 0.1:
                challenge = self._pick("obstacle", "person")
                offered = [self._pick("thing", "goal")]
                yield self._entry(
                    None, "addition", challenge_cards=[challenge], cards_for_pickup=offered
                )
            elif draw < 0.12:
                yield self._entry(seat, "refresh")
            elif draw < 0.5:
                wild = {"via_wild_exchanged_for": random.choice([None, None, "new", "existing"])}
                played = [self._pick("strength", "weakness", "subplot") | wild]
                yield self._entry(
                    seat, "move", target_challenge_card=challenge, cards_played_on_challenge=played
                )
            else:
                yield self._entry(seat, "move")

    def _entry(self, seat: int | None, form: str, **cards: Any) -> Json:
        self.n_entries += 1
        role = "narrator" if seat is None else f"character:{seat}"
        moment = datetime(2019, 3, 1) + timedelta(minutes=417 * self.n_entries)
        hand = [{"card_id": str(self.n_entries % len(self.cards)), "stack_size": 1}]
        return _NULL_IN_AN_ENTRY | {
            "seq_id": str(self.n_entries),
            "user_pid": self.users[seat or 0],
            "role": role,
            "character_seq_id": None if seat is None else str(seat),
            "format": form,
            "pretty_format": form.title(),
            "description": None if form == "refresh" else self._description(role),
            "created_at": f"{moment} UTC",
            "author_is_narrator_when_published": not seat,
            "challenge_cards": [],
            "cards_for_pickup": [],
            "cards_played_on_challenge": [],
            "hand_context": {"pre": hand, "post": hand if cards else "unchanged"},
            "autotexts": [],
            **cards,
        }

    def _description(self, role: str) -> str:
        if self.random.random() < FUNCTION_WORD_CHANCE:
            return self.random.choice(FUNCTION_WORD_ENTRIES)
        last = self.last_topics.get(role) or self.random.choice(self.topics)
        self.last_topics[role] = self.next_topic(last)
        return self.prose(self.last_topics[role], "entry")


def follow(
    random: Random, topics: list[str], successors: dict[str, str], own: str, last: str
) -> str:
    """The topic after ``last``, in a world with these successors and this topic of its own."""
    draw = random.random() if successors else 1
    if draw < SUCCESSOR_CHANCE:
        return successors[last]
    return own if draw < SUCCESSOR_CHANCE + WORLD_TOPIC_CHANCE else random.choice(topics)


def sample_prose(random: Random, topic: str, kind: str) -> str:
    words = TOPICS[topic]
    slots = {"N": words[:15], "V": words[15:20], "A": words[20:], "F": FILLERS}
    n_sentences = random.randint(2, 3) if kind == "entry" else 1
    text = "A N" if kind == "name" else " ".join(random.sample(TEMPLATES, n_sentences))
    text = re.sub(r"\b[NVAF]\b", lambda slot: random.choice(slots[slot[0]]), text)
    return text.title() if kind == "name" else text


def export_files(stories: Iterable[Json]) -> Iterator[tuple[str, bytes]]:
    """Each story's file, then the split lists, which deal the stories out in turn."""
    lists = {"train": "", "validation": "", "test": ""}
    for index, story in enumerate(stories):
        name = f"full_export_data/{story['game_pid'][-1]}/{story['game_pid']}.json"
        lists[{3: "validation", 7: "test"}.get(index % 10, "train")] += name + "\n"
        yield name, json.dumps(story, ensure_ascii=False).encode()
    for split, names in lists.items():
        yield f"{split}_filenames.txt", names.encode()


def sample_stories() -> Iterator[Json]:
    random, topics = Random(SEED), list(TOPICS)
    worlds = [world for world, count in N_STORIES.items() for _ in range(count)]
    random.shuffle(worlds)
    for number, world in enumerate(worlds):
        chain = SUCCESSORS.get(world or "", {}), WORLD_TOPICS.get(world or "", "")
        next_topic = partial(follow, random, topics, *chain)
        writer = StoryWriter(random, partial(sample_prose, random), topics, next_topic, n_users=150)
        scene_sizes = [random.randint(8, 26) for _ in range(random.randint(2, 6))]
        yield writer.story(number, world, scene_sizes, n_cards=random.randint(12, 30))


def main(folder: Path) -> None:
    with (
        gzip.GzipFile(folder / ARCHIVE, "wb", mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        for name, content in export_files(sample_stories()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "sample")
