"""Write the synthetic benchmark run: ``python data/make_sample_run.py [FOLDER]``.

Made-up models and raters go through the real runner and player, so this needs the benchmark and
player extras and an ink compiler. One rater favours its own family and another long answers.
"""

import json
import math
import re
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd
from inspect_ai.model import GenerateConfig, ModelAPI, ModelOutput, modelapi

import storylab as sl

FOLDER = Path(__file__).parent / "sample"
# A work's quality is the share of vivid sentences in it, which raters can see.
VIVID_SHARE = {"synthetic-a": 0.8, "synthetic-b": 0.5, "synthetic-c": 0.46, "synthetic-d": 0.2}
SEVERITY = {"synthetic-judge-a": 0.0, "synthetic-judge-x": -0.5, "synthetic-judge-y": 0.3}
SELF_PREFERENCE, POINTS_PER_DOUBLING = 0.7, 0.5
OWN_MARK = "So the tide turns."
VIVID = [
    "The ferry's bell is kept wrapped in a sock.",
    "Each promise the player makes is chalked on the quay.",
    "The pilot lies only about the weather.",
    "Whoever mends the net decides who eats.",
    "The lamp can warn the boats or warm the house.",
]
FLAT = [
    "The hero goes on a journey.",
    "There is a choice between good and evil.",
    "A dark secret is revealed.",
    "Everyone learns a lesson.",
]
REASONS = ["Stock ideas throughout.", "Thin, with one usable idea.", "Sound but uneven."]
REASONS += ["Several ideas worth building on.", "Particular and ready to use."]
INK = """VAR fed = false
-> shop
=== shop ===
{opening}
* [Wake the stranger] -> talk
* [Light the oven] -> oven
=== oven ===
~ fed = true
The first loaves rise.
+ [Wake the stranger] -> talk
+ [Fetch the constable] -> constable
=== talk ===
The stranger asks for nothing.
* {{fed}} [Share the bread] -> breakfast
* [Open the door] -> street
=== breakfast ===
You gain an apprentice.
-> END
=== street ===
The stranger walks into the rain.
{street}
=== constable ===
The shop is empty when you return.
-> END
=== cellar ===
Nobody comes down here.
-> END
"""
STREET_ENDS = {"synthetic-c": "", "synthetic-d": "-> nowhere"}


@modelapi("synthetic")
class Synthetic(ModelAPI):
    async def generate(self, input: Any, tools: Any, tool_choice: Any, config: GenerateConfig):  # noqa: ANN201
        name, asked = self.model_name, input[-1].text
        random = Random(f"{name} {config.seed} {asked}")
        if name in SEVERITY:
            return ModelOutput.from_content(name, rate(name, asked, random))
        if name == "synthetic-d" and random.random() < 0.15:
            return ModelOutput.from_content(name, "", "content_filter")
        if name == "synthetic-c" and random.random() < 0.1:
            return ModelOutput.from_content(name, "<think>Let me think again", "max_tokens")
        return ModelOutput.from_content(name, write(name, asked, random))


def write(name: str, asked: str, random: Random) -> str:
    pools = (
        VIVID if random.random() < VIVID_SHARE[name] else FLAT for _ in range(random.randint(3, 12))
    )
    text = " ".join([*map(random.choice, pools), *[OWN_MARK] * (name == "synthetic-a")])
    if "ink scripting" in asked:
        return f"```ink\n{INK.format(opening=text, street=STREET_ENDS.get(name, '-> END'))}```"
    return text


def merit(text: str) -> tuple[float, int]:
    vivid, flat = (sum(map(text.count, pool)) for pool in (VIVID, FLAT))
    return 1.7 + 2.6 * vivid / (vivid + flat), vivid + flat


def rate(name: str, asked: str, random: Random) -> str:
    if name == "synthetic-judge-x" and random.random() < 0.06:
        return "There is much to say about these 3 aspects."
    quality, length = merit(asked.split("What an automatic player found")[0])
    quality += SEVERITY[name] + SELF_PREFERENCE * (
        name == "synthetic-judge-a" and OWN_MARK in asked
    )
    quality += POINTS_PER_DOUBLING * math.log2(length / 9) * (name == "synthetic-judge-y")
    scores = {each: likert(quality, random) for each in re.findall(r'"(\w+)": <score>', asked)}
    return json.dumps({"reason": REASONS[likert(quality, random) - 1], **scores})


def likert(quality: float, random: Random) -> int:
    return min(5, max(1, round(random.gauss(quality, 0.5))))


def main(folder: Path = FOLDER) -> None:
    def entry(name: str) -> dict[str, Any]:
        return {"model": f"synthetic/{name}", "family": name[-1], "settings": {"seed": 0}}

    tasks = "premise pitch characters player_role world environment dialogue barks branching"
    tasks += " storylets quest endings adaptation ink_story historical_framing history_north"
    settings = {"models": [*map(entry, VIVID_SHARE)], "raters": [*map(entry, SEVERITY)]}
    settings |= {"only": [*tasks.split(), "history_south"], "own_family": True}
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "synthetic_run.yaml")
        config.write_text(json.dumps(settings))
        run, random = sl.read_run(sl.run_benchmark(config).path), Random(0)
        people = [
            {**work, "rater": f"synthetic-person-{n}", "dimension": dimension, "score": score}
            for work in run.works[run.works["outcome"] == "ok"].to_dict("records")
            for n in (1, 2)
            for dimension in run.rubrics["design"]
            for score in [likert(merit(" ".join(work["answers"]))[0], random)]
        ]
        columns = ["model", "task", "variant", "rater", "dimension", "score"]
        sl.import_ratings(config, pd.DataFrame(people)[columns])
        shutil.copyfile(run.path, folder / run.path.name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
