"""Loading vectors, reaching the paper recipe's loss, and a corpus of STORIUM's size."""

import json
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from glove import glove, write_vectors
from harness import Result, best_seconds, measured, race
from synthetic_export import write_export

import storylab as sl

PIPELINE = """
corpus = sl.read_storium(folder + "/export")
sl.corpus_stats(corpus)
model = sl.DictionaryTopicModel(50, folder + "/vectors.txt").fit(corpus)
model.top_words(10)
sl.topic_transitions(corpus, model)
"""


def loading(folder):
    path, texts = folder / "glove.txt", sl.datasets.plays().entries["text"]
    write_vectors(path, glove().index_to_key, glove().vectors)
    peer, ours = lambda: KeyedVectors.load_word2vec_format(path), lambda: sl.load_vectors(path)
    np.testing.assert_allclose(ours().vectors, glove().vectors, 1e-4)
    yield race("Load GloVe 50d, 400,000 words", "gensim", peer, ours, 2, 3)
    yield race("Just the plays' words", "gensim", peer, lambda: sl.load_vectors(path, texts), 2, 3)


def paper_loss():
    """The inputs, held-out texts and negatives are the paper recipe's; only training differs."""
    corpus, losses = sl.datasets.plays(), {}

    def fit(name, **changes):
        model = sl.DictionaryTopicModel(50, glove(), **sl.DictionaryTopicModel.PAPER | changes)
        losses[name] = model.fit(corpus).history_["held_out_loss"]

    quick = {"learning_rate": 1e-2, "dropout": 0.0}
    [slow] = best_seconds(lambda: fit("paper"), repeats=1)
    fit("quick", **quick, n_epochs=40)
    [epochs] = np.nonzero(losses["quick"] <= losses["paper"].min())
    [fast] = best_seconds(lambda: fit("quick", **quick, n_epochs=epochs[0] + 1), repeats=3)
    job = f"The paper recipe's held-out loss on the plays ({losses['paper'].min():.3f})"
    ours = f"{fast:.3g} s ({epochs[0] + 1} epochs at 0.01, no dropout)"
    ratio = slow / fast
    return Result(job, f"400 epochs, {slow:.3g} s", ours, f"{ratio:.0f}x", "20x", ratio >= 20)


def full_size(folder):
    words = write_export(folder / "export")
    vectors = np.random.default_rng(0).normal(size=(len(words), 300))
    write_vectors(folder / "vectors.txt", words, vectors)

    def load_all():
        for path in (folder / "export").rglob("*.json"):
            with path.open(encoding="utf-8") as file:
                json.load(file)

    [floor] = best_seconds(load_all, repeats=2)
    seconds, peak = measured(f"folder = {str(folder)!r}", PIPELINE)
    job = "A synthetic export of STORIUM's size to statistics, topics and transitions"
    ratio = seconds / floor
    times = f"`json.load` alone, {floor:.3g} s", f"{seconds:.3g} s"
    yield Result(job, *times, f"{ratio:.1f}x the time", "within 10x", ratio <= 10)
    yield Result("The same", "", "", f"{peak:.2f} GB", "under 6 GB", peak < 6)


def results():
    with tempfile.TemporaryDirectory() as scratch:
        yield from loading(Path(scratch))
        yield paper_loss()
        yield from full_size(Path(scratch))
