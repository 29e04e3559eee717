"""How far the raters can be trusted: their failures, agreement, self-preference and length bias.

These use scores before the player's cap, which would make raters look more alike than they are.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from storylab.benchmark.families import family_of, stated_family
from storylab.benchmark.scores import WORK_IDENTITY, chosen_dimensions, work_scores
from storylab.ratings.agreement import agreement
from storylab.ratings.likert import rating_distribution
from storylab.stats import intervals
from storylab.stats.columns import Columns, numbers, require_columns, signed, unit_codes
from storylab.stats.means import Mean
from storylab.stats.ratios import share
from storylab.stats.resample import jackknife

PEOPLE = "people"
_OUTCOMES = ["ok", "truncated", "runaway-thinking", "refused", "empty", "unreadable", "off-scale"]
_PAIR_BLOCKS = ["task", "dimension", "reference"]
_TEST = ["estimate", "ci_low", "ci_high", "p", "n", "note"]


def outcome_rates(frame: pd.DataFrame, by: str = "model") -> pd.DataFrame:
    """The share of each outcome, from a run's ``works`` or ``ratings`` or from any score table.

    Without a column ``outcome``, a work is "ok" if anyone scored it, and otherwise has "no score".
    With ``by="rater"`` each row counts, people are left out and the column is called ``judge``.

    Returns:
        ``by``, outcome, share, ci_low, ci_high, count, n, note. Intervals are clustered by task.
    """
    require_columns(frame, [by, "task", "outcome" if "outcome" in frame else "score"])
    if "outcome" not in frame:
        frame = frame.assign(outcome=np.where(np.isnan(numbers(frame, "score")), "no score", "ok"))
        if by != "rater":
            # A work that was scored has a row for each rater and dimension; one that failed, one.
            work = [name for name in dict.fromkeys([by, *WORK_IDENTITY]) if name in frame]
            frame = frame.sort_values([by, "outcome"]).drop_duplicates(work, keep="last")
    frame = frame[frame["outcome"] != "unfinished"]
    if by == "rater":
        frame = frame[~frame["human"].astype(bool)] if "human" in frame else frame
        frame, by = frame.assign(judge=frame["rater"]), "judge"
    columns = [by, "outcome", "share", "ci_low", "ci_high", "count", "n", "note"]
    if frame.empty:
        return pd.DataFrame(columns=columns)
    present = sorted(frame["outcome"].dropna().unique())
    outcomes = [name for name in dict.fromkeys([*_OUTCOMES, *present]) if name in present]
    marked = frame[[by, "task"]].assign(**{n: (frame["outcome"] == n) * 1.0 for n in outcomes})
    rates = rating_distribution(marked, outcomes, by, cluster="task", scale=(0, 1))
    rates = rates[rates["value"] == 1].rename(columns={"criterion": "outcome"})
    is_partial = rates[by].map(frame.groupby(by)["task"].nunique()) < frame["task"].nunique()
    absent = np.where(is_partial & (by != "judge"), "a task with no row counts as no attempt", "")
    rates["note"] = list(map(intervals.join_notes, rates["note"], absent))
    return rates[columns].reset_index(drop=True)


def judge_agreement(scores: pd.DataFrame, n_boot: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Ordinal alpha among model raters, among people, and of each model rater with people.

    People are the rows where ``human`` is true; against a model they count as their median.

    Returns:
        between, dimension, estimate, ci_low, ci_high, n_items, note.
    """
    frame, _ = work_scores(scores, "uncapped")
    frame = frame.rename(columns={"work": "item", "dimension": "criterion", "score": "value"})
    columns = ["item", "criterion", "rater", "value"]
    judges, people = frame.loc[~frame["human"], columns], frame.loc[frame["human"], columns]
    panels = {"model raters": judges, PEOPLE: people}
    consensus = people.groupby(columns[:2], as_index=False)["value"].median().assign(rater="")
    for judge, own in judges.groupby("rater") if len(people) else []:
        panels[f"{judge} and {PEOPLE}"] = pd.concat([own, consensus])
    results = [
        agreement(shared, n_boot=n_boot, seed=seed).assign(between=name)
        for name, panel in panels.items()
        if len(shared := panel[panel.duplicated(columns[:2], keep=False)])
    ]
    names = ["between", "dimension", "estimate", "ci_low", "ci_high", "n_items", "note"]
    result = pd.concat(results or [pd.DataFrame()], ignore_index=True)
    result = result.rename(columns={"criterion": "dimension"}).reindex(columns=names)
    return signed(result, coefficient="alpha_ordinal", resample="works", n_boot=n_boot, seed=seed)


def self_preference(scores: pd.DataFrame, dimensions: Columns | None = None) -> pd.DataFrame:
    """How many points more a model rater gives its own family than other raters would lead one
    to expect: its lead over them on its family's works, less its lead on the rest.

    A rater that spreads its scores more widely also leads on any strong work. So the lead is taken
    as it is and with the spreads matched: the estimate is the one nearer zero, the interval covers
    both, and p is the larger.

    Families come from the columns ``family`` and ``rater_family``, or else from the names.

    Returns:
        judge, estimate, ci_low, ci_high, p, p_adjusted, n (own-family works), note.
    """
    frame = _rated(scores, dimensions)
    for column, name in (("family", "model"), ("rater_family", "rater")):
        stated = frame[column].astype("str").fillna("") if column in frame else frame[name].str[:0]
        stated = stated.map({each: stated_family(each) for each in stated.unique()})
        inferred = frame[name].map({each: family_of(each) for each in frame[name].unique()})
        frame[column] = stated.where(stated != "", inferred)
    frame["own"] = ~frame["human"] & (frame["family"] == frame["rater_family"])
    rows = []
    for judge, own in _judges(frame):
        # A rater of the judge's family would share its taste.
        others = frame[frame["human"] | (frame["rater_family"] != own["rater_family"].iloc[0])]
        pairs = _gaps(own, others[~others["own"]])
        found = _slope(pairs, pairs["own"].astype(float), _PAIR_BLOCKS)
        if "estimate" in found:
            found |= _weaker(found, _lead_at_equal_spread(pairs))
        found["n"] = pairs.loc[pairs["own"], "work"].nunique()
        if not own["own"].any():
            found["note"] = "undefined for a rater that scored no work of its own family"
        rows.append({"judge": judge, **found})
    return _tests(rows, ["judge"], measure="points")


def length_bias(scores: pd.DataFrame, dimensions: Columns | None = None) -> pd.DataFrame:
    """The points that a model rater gives for twice the words, among works on the same task.

    Longer works may be better. So where people rated too, a second row takes the rater's score
    less theirs, which leaves what length earns beyond merit. Needs the column ``words``.

    Returns:
        judge, measure, estimate, ci_low, ci_high, p, p_adjusted, n (works), note.
    """
    frame = _rated(scores, dimensions)
    frame["words"] = numbers(frame, "words") if "words" in frame else np.nan
    rows = []
    for judge, own in _judges(frame):
        own = own[own["words"] > 0].assign(reference="")
        parts = {"score": own}
        if frame["human"].any():
            parts["score less people's"] = _gaps(
                own.drop(columns="reference"), frame[frame["human"]]
            )
        for measure, part in parts.items():
            blocks = ["task", "variant", "dimension", "reference"]
            found = _slope(part, np.log2(part["words"]), blocks)
            found["note"] = found["note"] if len(own) else "the table gives no lengths in words"
            rows.append({"judge": judge, "measure": measure, **found})
    return _tests(rows, ["judge", "measure"], measure="points per doubling")


def _rated(scores: pd.DataFrame, dimensions: Columns | None) -> pd.DataFrame:
    frame, _ = work_scores(scores, "uncapped")
    return frame[frame["dimension"].isin(chosen_dimensions(frame, dimensions))]


def _judges(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return iter(frame[~frame["human"]].groupby("rater"))


def _gaps(own: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """A judge's score less each other model rater's on the same work, and less people's mean."""
    reference = ("model " + others["rater"]).mask(others["human"], PEOPLE).rename("reference")
    theirs = others.groupby(["work", "dimension", reference])["score"].mean().rename("theirs")
    pairs = own.merge(theirs.reset_index(), on=["work", "dimension"])
    return pairs.assign(score=pairs["score"] - pairs["theirs"])


def _slope(frame: pd.DataFrame, x: pd.Series, blocks: list[str]) -> dict[str, Any]:
    """The slope of the score on ``x`` within blocks, with a t interval over tasks."""
    x = x - x.groupby([frame[name] for name in blocks]).transform("mean")
    tasks = unit_codes(frame, "task")
    spread, joint = (np.bincount(tasks, x * other) for other in (x, frame["score"]))
    spread, joint = spread[spread > 1e-12], joint[spread > 1e-12]
    n = frame["work"].nunique()
    if not len(spread):
        return {"n": n, "note": "no task has works to compare"}
    estimate = joint.sum() / spread.sum()
    replicates = jackknife(lambda kept: share(joint @ kept, spread @ kept), len(spread), 1)[:, 0]
    found = Mean.jackknifed(estimate, replicates, len(replicates) - 1).inference()
    note = intervals.join_notes(found.note, intervals.few_units_note(len(spread), "task"))
    return dict(zip(_TEST, (estimate, found.low, found.high, found.p, n, note), strict=True))


def _lead_at_equal_spread(pairs: pd.DataFrame) -> Mean:
    """With each reference's scores stretched to the judge's spread among works of one kind."""
    blocks = [pairs[name] for name in _PAIR_BLOCKS]
    x = pairs["own"] - pairs["own"].groupby(blocks).transform("mean")
    scores = pairs[["score", "theirs"]].assign(score=pairs["score"] + pairs["theirs"])
    within = scores - scores.groupby([*blocks, pairs["own"]]).transform("mean")
    terms = np.column_stack([x**2, scores.mul(x, axis=0), within**2])
    tasks, references = (unit_codes(pairs, name) for name in ("task", "reference"))
    sums = np.zeros((tasks.max() + 1, references.max() + 1, terms.shape[1]))
    np.add.at(sums, (tasks, references), terms)
    sums = sums[sums[..., 0].sum(axis=1) > 1e-12]

    def lead(kept: np.ndarray) -> float:
        weight, own, theirs, own_spread, their_spread = sums[kept].sum(axis=0).T
        both_vary = np.minimum(own_spread, their_spread) > 1e-12
        stretch = np.sqrt(np.where(both_vary, share(own_spread, their_spread), 1))
        return (own - stretch * theirs).sum() / weight.sum()

    replicates = jackknife(lead, len(sums), 1)[:, 0]
    return Mean.jackknifed(lead(np.ones(len(sums), bool)), replicates, len(replicates) - 1)


def _weaker(plain: dict[str, Any], matched: Mean) -> dict[str, float]:
    found = matched.inference()
    return {
        "estimate": min(plain["estimate"], matched.estimate, key=abs),
        "ci_low": np.minimum(plain["ci_low"], found.low),
        "ci_high": np.maximum(plain["ci_high"], found.high),
        "p": 1.0 if plain["estimate"] * matched.estimate < 0 else np.maximum(plain["p"], found.p),
    }


def _tests(rows: list[dict[str, Any]], labels: list[str], **settings: object) -> pd.DataFrame:
    result = pd.DataFrame(rows, columns=[*labels, *_TEST])
    result.insert(len(labels) + 4, "p_adjusted", intervals.adjusted(result["p"], "holm"))
    return signed(result, **settings, interval="95% jackknife over tasks", adjust="holm")
