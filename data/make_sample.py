"""Write the synthetic sample in data/sample: ``python data/make_sample.py [FOLDER]``.

Everything here is made up. The effects that the tests recover are planted below; none was
chosen to resemble a paper.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 11
N_SUGGESTIONS, N_WRITERS = 400, 40
MODEL_QUALITY = {"synthetic-a": 0.4, "synthetic-b": -0.4}
# How closely each rating follows the hidden quality, which also decides what is kept.
RATING_LOADINGS = {"relevance": 0.45, "fluency": 0.1, "coherence": 0.85, "likeability": 0.65}
LOSS_PER_POSITION = 0.5
N_SYSTEMS, N_PROMPTS = 12, 40
METRIC_LOADINGS = {"close": 0.9, "loose": 0.45, "inverse": -0.6, "noise": 0.0}
FAILED_JUDGEMENTS = 12
N_CROWD_STORIES, N_WORKERS, N_HASTY = 120, 24, 6
# The words shown, and how much likelier a hasty worker is to take the task.
CONDITIONS = {"with context": (300, 2.0), "without context": (90, 0.3)}
N_NAMED_SUGGESTIONS, N_NAMED_WRITERS = 160, 32
# A kept sentence keeps its names, but each of its other phrases only this often.
SENTENCE_KEPT, PHRASE_KEPT = 0.6, 0.65
# How often each model takes a name from the story so far rather than bringing in a new one.
FROM_CONTEXT = {"synthetic-a": 0.85, "synthetic-b": 0.35}

SUBJECTS = (
    "the ferryman|a tired courier|the lighthouse keeper|her younger brother|the orchard warden|"
    "an old cartographer|the night cook|a stranger in oilskins|the bell ringer|his patient mule|"
    "the salt merchant|a girl with a lantern|the harbour clerk|our quiet lodger|the beekeeper"
)
ACTIONS = (
    "counted|hid|mended|carried off|forgot|unwrapped|bargained for|dropped|polished|buried|"
    "studied|returned|sketched|weighed|borrowed|guarded|sold|misplaced"
)
OBJECTS = (
    "the brass key|a bundle of letters|three copper nails|the cracked compass|a jar of plums|"
    "the winter ledger|an unlit candle|the last tide table|a coil of wet rope|the wrong map|"
    "a borrowed fiddle|the toll money|two odd gloves|a sealed tin|the mill's only sieve"
)
SETTINGS = (
    "before the fog lifted|under the granary stairs|while the kettle sang|at the edge of the marsh|"
    "without waking the geese|as the market emptied|behind the chapel wall|during the long thaw|"
    "beside the flooded road|until the lamps guttered|among the drying nets|after supper went cold"
)
CHARACTERS = (
    "Marta Vell|Tobias Orrin|Helena Quarle|Jonas Pellam|Clara Dunmoor|Victor Ashby|Nora Keswold|"
    "Felix Harrowgate|Irene Talvik|Oscar Brandreth|Alice Corvane|Simon Wexcombe|Zoë Lindqvar|"
    "Edgar Rushmere|Lydia Farrant|Hugo Stannard"
)
PLACES = "Veldoria|Marovia|Ostrelia|Karsland|Brennia|Tarvonia|Eldmark|Sorvania|Quellia|Dravenia"


def sentence(random: np.random.Generator) -> list[str]:
    return [random.choice(part.split("|")) for part in (SUBJECTS, ACTIONS, OBJECTS, SETTINGS)]


def prose(sentences: list[list[str]]) -> str:
    return " ".join(" ".join(phrases).capitalize() + "." for phrases in sentences)


def noisy(random: np.random.Generator, signal: np.ndarray | float, loading: float) -> np.ndarray:
    return loading * signal + np.sqrt(1 - loading**2) * random.normal(size=np.shape(signal))


def likert(latent: np.ndarray) -> np.ndarray:
    return np.clip(np.round(3 + 1.1 * latent), 1, 5).astype(int)


def edits_and_feedback(random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The platform's dashboard columns, and its table of one response a row."""
    leniency = random.normal(0, 0.35, N_WRITERS)
    edits, feedback = [], []
    for number in range(1, N_SUGGESTIONS + 1):
        writer, model = random.integers(N_WRITERS), random.choice(list(MODEL_QUALITY))
        quality = MODEL_QUALITY[model] + leniency[writer] + random.normal(0, 0.85)
        generated = [sentence(random) for _ in range(random.integers(3, 6))]
        edited = []
        for position, phrases in enumerate(generated):
            if 1.5 * quality + 1 - LOSS_PER_POSITION * position + random.logistic() > 0:
                options = zip(phrases, sentence(random), strict=True)
                edited.append([old if random.random() < 0.85 else new for old, new in options])
        edited += [sentence(random) for _ in range(random.integers(1, 3))]
        suggestion = f"{number:04}"
        edits.append((suggestion, model, f"w{writer + 1:02}", prose(generated), prose(edited)))
        feedback += [
            (suggestion, criterion, likert(noisy(random, quality, loading)))
            for criterion, loading in RATING_LOADINGS.items()
            if random.random() > 0.03
        ]
    columns = ["suggestion_id", "model_name", "user_pid", "generated_text", "user_text"]
    return (
        pd.DataFrame(edits, columns=columns),
        pd.DataFrame(feedback, columns=["suggestion_id", "type", "response"]),
    )


def named_edits(random: np.random.Generator) -> pd.DataFrame:
    """Suggestions about invented people and places, each with the story before it."""
    leniency = random.uniform(-0.2, 0.2, N_NAMED_WRITERS)

    def named(person: str, place: str) -> list[str]:
        _, action, thing, setting = sentence(random)
        return [person, action, thing, f"in {place}", setting]

    def text(sentences: list[list[str]]) -> str:
        return " ".join(" ".join(phrases) + "." for phrases in sentences)

    rows = []
    for number in range(1, N_NAMED_SUGGESTIONS + 1):
        writer, model = random.integers(N_NAMED_WRITERS), random.choice(list(FROM_CONTEXT))
        people, places = (random.permutation(names.split("|")) for names in (CHARACTERS, PLACES))
        # The first three of each are the story's own, and the next three are new to it.
        context = [named(people[index], places[index]) for index in range(3)]
        chosen = np.arange(3) + 3 * (random.random((2, 3)) > FROM_CONTEXT[model])
        generated = list(map(named, people[chosen[0]], places[chosen[1]]))
        edited = []
        for phrases in generated:
            if random.random() < SENTENCE_KEPT + leniency[writer]:
                options = zip(phrases, named(phrases[0], phrases[3].split()[1]), strict=True)
                edited.append([a if random.random() < PHRASE_KEPT else b for a, b in options])
        edited.append(named(people[-1], places[-1]))
        texts = map(text, (context, generated, edited))
        rows.append((f"{number:04}", model, f"w{writer + 1:02}", *texts))
    return pd.DataFrame(rows, columns=["id", "model", "writer", "context", "generated", "edited"])


def scores_and_ratings(random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    systems, prompts = np.indices((N_SYSTEMS, N_PROMPTS)).reshape(2, -1)
    quality = (
        np.linspace(-0.8, 0.8, N_SYSTEMS)[systems]
        + random.normal(0, 0.4, N_PROMPTS)[prompts]
        + random.normal(0, 0.75, len(systems))
    )
    scores = pd.DataFrame(
        {
            "system": [f"synthetic-{system + 1:02}" for system in systems],
            "prompt": [f"{prompt + 1:03}" for prompt in prompts],
        }
    )
    ratings = []
    for criterion, loading in (("relevance", 0.6), ("coherence", 0.8)):
        given = pd.DataFrame({f"rater_{n}": likert(noisy(random, quality, loading)) for n in "123"})
        scores[criterion] = given.mean(axis=1)
        ratings.append(
            given.assign(item=scores["system"] + "/" + scores["prompt"], criterion=criterion)
        )
    for metric, loading in METRIC_LOADINGS.items():
        scores[metric] = noisy(random, quality, loading)
    scores["judge"] = likert(noisy(random, quality, 0.75))
    scores.loc[random.choice(len(scores), FAILED_JUDGEMENTS, replace=False), "judge"] = -1
    return scores.round(4), pd.concat(ratings)


def turk_batch(random: np.random.Generator) -> pd.DataFrame:
    """Hasty workers guess, and accept many tasks at once, so their reported time looks long."""
    hasty = np.arange(N_WORKERS) < N_HASTY
    severity = random.normal(0, 0.3, N_WORKERS)
    clocks = pd.Timestamp("2024-07-01 09:00") + pd.to_timedelta(
        random.integers(3600, size=N_WORKERS), "s"
    )
    clocks, rows = list(clocks), []
    for story in range(1, N_CROWD_STORIES + 1):
        model = list(MODEL_QUALITY)[story % 2]
        quality = MODEL_QUALITY[model] + random.normal(0, 0.9)
        truths = {name: noisy(random, quality, 0.8) for name in RATING_LOADINGS}
        for condition, (n_words, hasty_odds) in CONDITIONS.items():
            odds = np.where(hasty, hasty_odds, 1.0)
            for worker in random.choice(N_WORKERS, 3, replace=False, p=odds / odds.sum()):
                spent = round(random.lognormal(np.log(8 if hasty[worker] else n_words / 3), 0.3))
                reported = spent + (random.integers(120, 600) if hasty[worker] else -2)
                clocks[worker] += pd.Timedelta(seconds=spent)
                guess = random.normal()
                answers = {
                    f"Answer.{name}": likert(
                        guess if hasty[worker] else noisy(random, truth, 0.85) + severity[worker]
                    )
                    for name, truth in truths.items()
                }
                rows.append(
                    {
                        "HITId": f"SYNTHETIC-{story:03}-{n_words}",
                        "WorkerId": f"SYNTHETIC-W{worker + 1:02}",
                        "AssignmentStatus": "Rejected" if random.random() < 0.01 else "Approved",
                        "AcceptTime": turk_time(clocks[worker] - pd.Timedelta(seconds=reported)),
                        "SubmitTime": turk_time(clocks[worker]),
                        "WorkTimeInSeconds": reported,
                        "Input.story_id": f"{story:03}",
                        "Input.model_name": model,
                        "Input.condition": condition,
                        "Input.n_words": n_words,
                        **answers,
                    }
                )
    return pd.DataFrame(rows)


def turk_time(moment: pd.Timestamp) -> str:
    return moment.strftime("%a %b %d %H:%M:%S PDT %Y")


def main(folder: Path) -> None:
    edit_stream, metric_stream, crowd_stream, name_stream = np.random.default_rng(SEED).spawn(4)
    edits, feedback = edits_and_feedback(edit_stream)
    scores, ratings = scores_and_ratings(metric_stream)
    tables = {"edits": edits, "feedback": feedback, "metrics": scores, "metric_ratings": ratings}
    tables["batch"] = turk_batch(crowd_stream)
    tables["named_edits"] = named_edits(name_stream)
    for name, table in tables.items():
        table.to_csv(folder / f"synthetic_{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "sample")
