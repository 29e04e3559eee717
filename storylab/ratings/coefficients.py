"""Every agreement coefficient, set up for one panel of ratings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from storylab.errors import InputError, quote
from storylab.ratings import alpha, icc, kappa
from storylab.ratings.crossed import Crossed
from storylab.ratings.panels import NO_ORDER, Panel
from storylab.ratings.patterns import Patterns
from storylab.stats import intervals
from storylab.stats.resample import bootstrap

NOMINAL = ("alpha_nominal", "fleiss", "gwet_ac1", "percent", "cohen")
COEFFICIENTS = (
    *(f"alpha_{level}" for level in alpha.LEVELS),
    *("fleiss", "gwet_ac1", "gwet_ac2", "percent", "cohen"),
    *("icc1", "icc1k", "icc2", "icc2k", "icc3", "icc3k"),
)


@dataclass(frozen=True)
class Coefficient:
    name: str
    sample: Patterns | Crossed
    of_weights: Callable[[np.ndarray], np.ndarray]  # resamples by units, to a value for each
    cost: int
    estimate: float = np.nan
    note: str = ""
    anova: icc.Anova | None = None

    def interval(self, n_boot: int, seed: int) -> intervals.Inference:
        if np.isnan(self.estimate):
            return intervals.Inference()
        if self.anova is not None:
            low, high = self.anova.interval(self.name.endswith("k"))
            note = "" if np.isfinite([low, high]).all() else "the interval has no bound on one side"
            return intervals.Inference(low, high, note=note)
        if not n_boot:
            return intervals.Inference()
        n = self.sample.n_pairable
        resamples = bootstrap(self.of_weights, [self.sample.frequencies], n_boot, seed, self.cost)
        if self.name == "percent":
            found = intervals.fisher_inference(2 * self.estimate - 1, 2 * resamples - 1, n, n)
            return found._replace(low=(found.low + 1) / 2, high=(found.high + 1) / 2)
        if self.estimate <= -1:
            return intervals.bootstrap_inference(self.estimate, resamples, n)
        return intervals.fisher_inference(self.estimate, resamples, n, n)


def set_up(name: str, panel: Panel, patterns: Patterns) -> Coefficient:
    sample: Patterns | Crossed = patterns
    if patterns.n_pairable and name.removesuffix("k") in ("cohen", "icc2", "icc3"):
        sample = _crossed(name, panel)
    of_weights = partial(_evaluate, name, sample)
    cost = len(sample.frequencies) + len(patterns.values)
    undefined = partial(Coefficient, name, sample, of_weights, cost)
    if not panel.ordered and name not in NOMINAL:
        return undefined(note=NO_ORDER)
    if not sample.n_pairable:
        return undefined(note="undefined: no item has two ratings")
    if name == "alpha_ratio" and patterns.values[0] < 0:
        return undefined(note="undefined: a ratio scale has no negative values")

    whole = sample.frequencies[None].astype(float)
    if name.startswith("alpha"):
        estimate = alpha.reported_alpha(patterns, name.removeprefix("alpha_"))
    else:
        estimate = float(of_weights(whole)[0])
    if np.isnan(estimate):
        why = "the ratings do not vary"
        if name.startswith("icc") and len(patterns.values) > 1:
            why = "the items' means do not vary enough"
        return undefined(note=f"undefined: {why}")
    inferred = name.startswith("gwet") and not panel.declared
    note = "scale taken from the values seen" if inferred else ""
    anova = analyse_variance(name, sample, whole) if name.startswith("icc") else None
    return Coefficient(name, sample, of_weights, cost, estimate, note, anova)


def analyse_variance(name: str, sample: Patterns | Crossed, weights: np.ndarray) -> icc.Anova:
    if isinstance(sample, Patterns):
        return icc.one_way(sample, weights)
    return icc.two_way(sample, weights, raters_fixed=name.startswith("icc3"))


def _evaluate(name: str, sample: Patterns | Crossed, weights: np.ndarray) -> np.ndarray:
    if name.startswith("icc"):
        return analyse_variance(name, sample, weights).icc(name.endswith("k"))
    if name.startswith("alpha") and isinstance(sample, Patterns):
        return alpha.alpha(name.removeprefix("alpha_"), sample, weights)
    return getattr(kappa, name)(sample, weights)


def _crossed(name: str, panel: Panel) -> Crossed:
    n_raters = 0 if panel.raters is None else len(np.unique(panel.raters))
    where = "".join(f" for {key} {quote(label)}" for key, label in panel.labels.items())
    if name == "cohen":
        crossed = Crossed.of(panel, complete_items=True) if n_raters == 2 else None
        problem = f"needs exactly two named raters, and there are {n_raters}{where}. Use fleiss"
    else:
        crossed = Crossed.of(panel)
        problem = (
            f"needs a crossed design, in which every named rater rates every item, but {n_raters} "
            f"raters gave {len(panel.values)} ratings of {len(np.unique(panel.items))} items"
            f"{where}. Use icc1 or icc1k"
        )
    if crossed is None:
        raise InputError(f"{name} {problem}, or alpha.")
    return crossed
