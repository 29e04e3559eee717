"""The default topic model against gensim's LDA and scikit-learn's NMF, with 50 topics.

The baselines get the model's own vocabulary, less the words in under five texts.
"""

import warnings

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from glove import glove
from harness import Result, race
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer

import storylab as sl
from storylab.topics.coherence import npmi
from storylab.topics.words import distinctiveness, ranked_words, texts_by_group

N_TOPICS = 50
SEEDS = range(3)


def fit(texts, seed=0):
    return sl.DictionaryTopicModel(N_TOPICS, glove(), random_state=seed).fit(texts)


def bag_of_words(texts, vocabulary):
    counts = sl.count_words(texts)
    kept = counts.words.isin(vocabulary) & (counts.matrix.count_nonzero(axis=0) >= 5)
    return counts.matrix[:, kept].astype(float), counts.words[kept]


def fit_lda(matrix, seed=0):
    corpus = list(Sparse2Corpus(matrix, documents_columns=False))
    words = {column: column for column in range(matrix.shape[1])}
    return LdaModel(corpus, N_TOPICS, words, passes=10, eval_every=None, random_state=seed), corpus


def lda(matrix, seed):
    model, corpus = fit_lda(matrix, seed)
    return model.get_topics(), model.inference(corpus)[0]


def nmf(matrix, seed):
    model = NMF(N_TOPICS, init="nndsvda", random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = model.fit_transform(TfidfTransformer().fit_transform(matrix))
    return model.components_, weights


def word_lists(texts, seed):
    """Each model's top ten words by its own ranking, and the baselines' by storylab's."""
    model = fit(texts, seed)
    lists = {("storylab", "own"): model.words_}
    matrix, words = bag_of_words(texts, model.lexicon_.words)
    for name, baseline in {"LDA": lda, "NMF": nmf}.items():
        components, weights = baseline(matrix, seed)
        labels = np.where(np.diff(matrix.indptr) > 0, weights.argmax(axis=1), -1)
        n_texts = texts_by_group(matrix, labels, N_TOPICS).toarray()
        lists[name, "own"] = ranked_words(components, words)
        lists[name, "ours"] = ranked_words(distinctiveness(n_texts), words)
    n_empty = N_TOPICS - len(set(model.labels_) - {-1})
    return {key: table[table["rank"] <= 10] for key, table in lists.items()}, n_empty


def compared(job, runs, ranking, measure, target, is_met, digits=3):
    def mean(name, kind):
        return np.mean([measure(lists[name, kind]) for lists, _ in runs])

    ours, peers = mean("storylab", "own"), [mean(name, ranking) for name in ("LDA", "NMF")]
    shown = f"LDA {peers[0]:.{digits}f}, NMF {peers[1]:.{digits}f}"
    return Result(job, shown, f"{ours:.{digits}f}", "", target, is_met(ours, max(peers)))


def quality(name, texts, stories):
    def coherence_in(reference):
        counts = sl.count_words(reference)
        return lambda top: npmi(top, counts).mean()

    def diversity(top):
        return top["word"].nunique() / len(top)

    runs, coherence = [word_lists(texts, seed) for seed in SEEDS], coherence_in(texts)
    yield compared(f"NPMI, {name}", runs, "own", coherence, "above both", np.greater)
    unjudged = "", lambda *_: True
    yield compared("The same, with their words ranked our way", runs, "ours", coherence, *unjudged)
    yield compared("Diversity", runs, "own", diversity, "0.8", lambda ours, _: ours >= 0.8, 2)
    n_empty = sum(n for _, n in runs)
    yield Result("Empty topics", "", str(n_empty), "", "0", n_empty == 0)

    ids = np.random.default_rng(0).permutation(stories.unique().tolist())
    held_out = stories.isin(ids[::4])
    runs = [word_lists(texts[~held_out], seed) for seed in SEEDS]
    coherence = coherence_in(texts[held_out])
    yield compared("NPMI in a held-out quarter of the stories", runs, "own", coherence, *unjudged)
    yield compared("The same, with their words ranked our way", runs, "ours", coherence, *unjudged)


def speed(name, texts):
    vocabulary = fit(texts).lexicon_.words
    peer, ours = lambda: fit_lda(bag_of_words(texts, vocabulary)[0]), lambda: fit(texts)
    return race(f"Text to fitted model, {name}", "gensim LDA, 10 passes", peer, ours, 5)


def results():
    entries, hanna = sl.datasets.plays().entries, sl.datasets.hanna_stories()
    corpora = {
        "the plays": (entries["text"], entries["story"]),
        "HANNA's stories": (hanna["text"], hanna.index.to_series()),
    }
    for name, (texts, stories) in corpora.items():
        yield speed(name, texts)
        yield from quality(name, texts, stories)
