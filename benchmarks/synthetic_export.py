"""A synthetic export of STORIUM's size: ``python benchmarks/synthetic_export.py FOLDER``."""

import runpy
import sys
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from storylab.resources import DATA
from storylab.text.stopwords import FUNCTION_WORDS

N_STORIES, N_SCENES, N_ENTRIES, N_CARDS = 5_743, 25_092, 448_264, 232_596
N_WORDS, N_TOPICS, N_WORLDS, N_USERS = 100_000, 50, 58, 30_000
# Entries, biographies and played cards then come to 126M tokens.
SENTENCES_PER_ENTRY = 17.3
SENTENCES_PER_TOPIC, WORDS_PER_SENTENCE = 6_000, 13
# Of function words, of words that all topics share, and of the topic's own.
WORD_SHARES = (0.55, 0.2, 0.25)

sample = runpy.run_path(str(DATA / "make_sample_corpus.py"))


def write_export(folder, scale=1.0, seed=0):
    """Write ``scale`` times STORIUM's stories, and return every word that they draw on."""
    numbers, random = np.random.default_rng(seed), Random(seed)
    function_words = sorted(word for word in FUNCTION_WORDS if len(word) > 1)
    content_words = _made_up_words(numbers)
    # Drawing whole sentences is ten times quicker than drawing words.
    sentences = {
        str(topic): _sentences(numbers, function_words, content_words, topic)
        for topic in range(N_TOPICS)
    }
    topics = list(sentences)

    def prose(topic, kind):
        if kind == "name":
            return content_words[int(topic) + N_TOPICS * random.randrange(200)].title()
        length = random.gammavariate(2, SENTENCES_PER_ENTRY / 2) if kind == "entry" else 2
        return " ".join(random.choices(sentences[topic], k=max(1, round(length))))

    chains = {
        f"Synthetic World {world + 1}": (
            dict(zip(topics, random.sample(topics, N_TOPICS), strict=True)),
            topics[world % N_TOPICS],
        )
        for world in range(N_WORLDS)
    }
    chains = {None: ({}, ""), **chains}
    n_stories = max(1, round(N_STORIES * scale))
    worlds = random.choices(list(chains), _zipf(len(chains)), k=n_stories)
    n_scenes = _deal(numbers, N_SCENES * scale, n_stories, least=1, spread=1.0)
    n_cards = _deal(numbers, N_CARDS * scale, n_stories, least=9, spread=0.7)
    sizes = _deal(numbers, N_ENTRIES * scale, n_scenes.sum(), least=1, spread=0.7)

    def stories():
        for number, scene_sizes in enumerate(np.split(sizes, np.cumsum(n_scenes)[:-1])):
            next_topic = partial(sample["follow"], random, topics, *chains[worlds[number]])
            writer = sample["StoryWriter"](random, prose, topics, next_topic, N_USERS)
            yield writer.story(number, worlds[number], scene_sizes.tolist(), n_cards[number])

    for name, content in sample["export_files"](stories()):
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return [*function_words, *content_words]


def _made_up_words(numbers):
    """Short words first, as the commonest are in a language."""
    syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
    stems = [numbers.permutation(list(map("".join, product(syllables, repeat=n)))) for n in (2, 3)]
    words = (stem + "nrls"[index % 4] for index, stem in enumerate(np.concatenate(stems).tolist()))
    return [word for word in words if word not in FUNCTION_WORDS][:N_WORDS]


def _zipf(n):
    weights = 1 / np.arange(1, n + 1)
    return weights / weights.sum()


def _sentences(numbers, function_words, content_words, topic):
    """A topic's own words are every ``N_TOPICS``-th, starting from its number."""
    shape = SENTENCES_PER_TOPIC, WORDS_PER_SENTENCE
    pools = function_words, content_words, content_words[topic::N_TOPICS]
    draws = [numbers.choice(np.array(pool, object), shape, p=_zipf(len(pool))) for pool in pools]
    rows = np.choose(numbers.choice(len(pools), shape, p=WORD_SHARES), draws).tolist()
    forms = ["{} {}.", "{}, {}.", "{}, {}.", "“{},” {}.", "{}; *{}*!\n\n", "{}’s {}?"]
    return [
        forms[index % len(forms)].format(" ".join(words[:6]).capitalize(), " ".join(words[6:]))
        for index, words in enumerate(rows)
    ]


def _deal(numbers, total, n, least, spread):
    """``n`` skewed counts that add up to the total."""
    weights = numbers.lognormal(0, spread, n)
    return least + numbers.multinomial(max(0, round(total) - least * n), weights / weights.sum())


if __name__ == "__main__":
    print("\n".join(write_export(sys.argv[1])))
