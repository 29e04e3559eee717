"""Preserved text against spaCy's whole pipeline and difflib, on distinct synthetic texts."""

import re
import runpy
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import spacy
from harness import race
from joblib.externals.loky import get_reusable_executor

import storylab as sl
from storylab.edits.tagging import MODEL, tag_texts
from storylab.resources import DATA
from storylab.text.stopwords import FUNCTION_WORDS


def synthetic_edits(n_pairs):
    """The sample's recipe, with two of its suggestions to a text."""
    make, random = runpy.run_path(str(DATA / "make_sample.py")), np.random.default_rng(0)
    batches = range(2 * n_pairs // make["N_NAMED_SUGGESTIONS"] + 1)
    rows = pd.concat(make["named_edits"](random) for _ in batches)[: 2 * n_pairs]
    texts = rows[["context", "generated", "edited"]]
    edits = texts.groupby(np.arange(len(rows)) // 2).agg(" ".join)
    assert edits["generated"].is_unique
    return edits


def plain(nlp, edits):
    """Counts of tags and of entities, with no intervals."""
    tags, entities = Counter(), Counter()
    for doc, row in zip(nlp.pipe(edits["generated"]), edits.itertuples(), strict=True):
        words = list(re.finditer(r"\w+", row.generated.lower()))
        a, b = [word[0] for word in words], re.findall(r"\w+", row.edited.lower())
        kept = np.zeros(len(row.generated), bool)
        for i, _, n in SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks():
            if not FUNCTION_WORDS.issuperset(a[i : i + n]):
                kept[words[i].start() : words[i + n - 1].end()] = True
        tags.update((token.pos_, kept[token.idx]) for token in doc)
        for name, each in {entity.text.lower(): entity for entity in doc.ents}.items():
            entities[kept[each.start_char : each.end_char].all(), name in row.context.lower()] += 1
    return tags, entities


def ours(edits):
    """Nothing is left from an earlier try: no tags, and no started processes."""
    tag_texts.cache_clear()
    get_reusable_executor(reuse=True).shutdown()
    return sl.preserved_tags(edits), sl.preserved_entities(edits)


def against_spacy(nlp, edits):
    counts, found = plain(nlp, edits[:100])[0], ours(edits[:100])[0].set_index("tag")
    for tag in ("PROPN", "NOUN", "VERB"):
        share = counts[tag, True] / (counts[tag, True] + counts[tag, False])
        np.testing.assert_allclose(found["share"][tag], share)
    job = f"Preserved tags and entities, {len(edits):,} distinct suggestions of 75 words"
    return race(job, "spaCy and difflib", lambda: plain(nlp, edits), lambda: ours(edits), 2, 2)


def results():
    nlp = spacy.load(MODEL)
    for n_pairs in (400, 5_000):
        yield against_spacy(nlp, synthetic_edits(n_pairs))
