"""Bootstrap intervals against nlpstats."""

from functools import partial

import numpy as np
import pandas as pd
from harness import race
from nlpstats.correlations import bootstrap, correlate

import storylab as sl

# storylab's level: nlpstats' level, what both resample, and the target.
LEVELS = {
    "prompt": ("input", "inputs", {}, 50),
    "system": ("system", "both", {"resample": "both"}, 2),
    "item": ("global", "inputs", {"cluster": "prompt"}, 2),
}


def results():
    random = np.random.default_rng(0)
    quality = random.normal(size=(10, 1)) + random.normal(size=(10, 96))
    metric = quality + random.normal(size=quality.shape)
    human = np.round(3 * (quality + random.normal(size=quality.shape))) / 3
    systems, prompts = np.indices(quality.shape).reshape(2, -1)
    frame = pd.DataFrame({"system": systems, "prompt": prompts, "x": metric.flat, "y": human.flat})
    for level, (their_level, resampled, options, target) in LEVELS.items():
        design = {"level": level, "system": "system", "prompt": "prompt", **options}
        ours = partial(sl.correlate, frame, "x", "y", "kendall", **design)
        peer = partial(
            bootstrap, metric, human, their_level, "kendall", resampled, n_resamples=1000
        )
        expected = correlate(metric, human, their_level, "kendall")
        np.testing.assert_allclose(ours()["estimate"], expected)
        job = f"1,000 resamples of Kendall, 10 systems x 96 prompts, {level} level"
        yield race(job, "nlpstats", peer, ours, target)
