"""USER and ROUGE against difflib and rouge-score-rs, DataFrame in to DataFrame out."""

import re
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from harness import Result, best_seconds, peak_memory, python, race

import storylab as sl
from storylab.text.stopwords import FUNCTION_WORDS

ROUGES = ["rouge1", "rouge2", "rougeL"]


def synthetic_edits(n_pairs, n_generated, n_edited, seed=0):
    """Zipf-distributed words. An edit keeps runs of the suggestion between new words."""
    random = np.random.default_rng(seed)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    invented = ["".join(random.choice(letters, random.integers(3, 11))) for _ in range(20_000)]
    words = np.array([*sorted(sorted(FUNCTION_WORDS), key=len), *invented], object)
    odds = np.cumsum(1 / np.arange(1, len(words) + 1))
    endings = np.array([" "] * 12 + [", ", ". "], object)

    def draw(count):
        return list(words[np.searchsorted(odds, random.random(count) * odds[-1])])

    def prose(tokens):
        return "".join(np.array(tokens, object) + random.choice(endings, len(tokens))).capitalize()

    rows = []
    for _ in range(n_pairs):
        generated = draw(int(n_generated * random.uniform(0.7, 1.3)))
        keep, edited = random.random(), []
        for run in np.array_split(np.array(generated, object), max(len(generated) // 9, 1)):
            edited += list(run) if random.random() < keep else draw(len(run))
        edited += draw(max(int(n_edited * random.uniform(0.7, 1.3)) - len(edited), 0))
        rows.append((prose(generated), prose(edited)))
    return pd.DataFrame(rows, columns=["generated", "edited"])


def difflib_user(edits):
    rows = []
    for pair in zip(edits["generated"], edits["edited"], strict=True):
        a, b = (re.findall("[a-z0-9]+", text.lower()) for text in pair)
        blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
        kept = sum(n for i, _, n in blocks if not FUNCTION_WORDS.issuperset(a[i : i + n]))
        rows.append((kept / len(a), kept / len(b), 2 * kept / (len(a) + len(b))))
    return pd.DataFrame(rows)


def against_difflib(job, edits):
    np.testing.assert_allclose(sl.score_edits(edits[:200], "user"), difflib_user(edits[:200]))
    return race(
        job, "difflib", lambda: difflib_user(edits), lambda: sl.score_edits(edits, "user"), 25
    )


def against_rust(job, edits):
    from rouge_score_rs import RougeScorer

    # The peer is handed ready lists and builds no DataFrame.
    scorer, texts = RougeScorer(ROUGES), (list(edits["edited"]), list(edits["generated"]))
    expected = [np.ravel([s[name] for name in ROUGES]) for s in scorer.score_batch(*texts)]
    np.testing.assert_allclose(sl.score_edits(edits, ROUGES), expected)
    peer, ours = lambda: scorer.score_batch(*texts), lambda: sl.score_edits(edits)
    return race(job, "rouge-score-rs (no USER)", peer, ours, 2)


def cold_start():
    one_pair = """
import pandas as pd, storylab as sl
sl.score_edits(pd.DataFrame({"generated": ["A fox ran."], "edited": ["A fox hid."]}))
"""
    jobs = lambda: python("import pandas, numba"), lambda: python(one_pair)
    imports, ours = best_seconds(*jobs, repeats=9)
    times = f"`import pandas, numba`, {imports:.2f} s", f"{ours:.2f} s"
    ratio = f"{ours / imports:.2f}x the time"
    return Result("One pair in a fresh process", *times, ratio, "within 2x", ours <= 2 * imports)


def results():
    for n_generated, n_edited in ((70, 70), (70, 220), (220, 220)):
        edits = synthetic_edits(20_000, n_generated, n_edited)
        size = f"20,000 pairs of {n_generated} and {n_edited} words"
        yield against_difflib(f"USER, {size}", edits)
        yield against_rust(f"USER and ROUGE-1, 2, L, {size}", edits)

    random = np.random.default_rng(0)
    for kind, texts in {
        "of three words at random": [
            " ".join(random.choice(["fox", "ran", "far"], 4000)) for _ in "ab"
        ],
        "of one looping phrase": [
            "night fell again and " * 1000,
            ("night fell again and " * 99 + "so ") * 10,
        ],
    }.items():
        edits = pd.DataFrame([texts], columns=["generated", "edited"])
        yield against_difflib(f"USER, one 4,000-word pair {kind}", edits)

    setup = """
from edit_metrics import synthetic_edits
edits = synthetic_edits(5_000, 70, 220).sample(1_000_000, replace=True, ignore_index=True)
"""
    job = "USER and ROUGE-1, 2, L, a million pairs of 70 and 220 words"
    yield peak_memory(job, setup, "sl.score_edits(edits)", 4)
    yield cold_start()
