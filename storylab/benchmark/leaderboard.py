"""Models ranked by their scores on tasks, with intervals on the scores and on the ranks."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from storylab.benchmark.effects import Layout, means_by
from storylab.benchmark.scores import chosen_dimensions, work_scores
from storylab.errors import InputError, check_whole, listing
from storylab.stats import intervals
from storylab.stats.columns import Columns, signed, unit_codes
from storylab.stats.means import Mean, compare_means
from storylab.stats.resample import jackknife

MIN_TASKS = 8
MAX_MODELS = 500
_RANKS = ["rank", "rank_low", "rank_high", "tied_with"]
_COLUMNS = ["model", "score", "ci_low", "ci_high", *_RANKS]
_TRAILING = ["unadjusted", "n_tasks", "n", "n_dropped", "note"]


def leaderboard(
    scores: pd.DataFrame,
    dimensions: Columns | None = None,
    min_tasks: int = MIN_TASKS,
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Rank models from one row per model, task, rater, dimension and score.

    The score is the sum of the dimensions' means, with each task counted once. Where models met
    different raters or tasks, it allows for the raters' severity and the tasks' difficulty.
    Intervals are over tasks. Two models are tied unless a paired test, corrected by Holm's method
    over all pairs, tells them apart at 0.05; the rank's interval spans those ties.

    Args:
        dimensions: by default Inspiration, Training and Production, or all if those are absent.
        min_tasks: a model with scores on fewer tasks is listed without a score or a rank.
        scale: one dimension's lowest and highest score, at which intervals stop.

    Returns:
        model, score, ci_low, ci_high, rank, rank_low (the best it could be), rank_high,
        tied_with, each dimension's mean, unadjusted (the plain sum), n_tasks, n, n_dropped, note.
    """
    check_whole("min_tasks", min_tasks, 1, 2**63)
    frame, n_dropped = work_scores(scores)
    names = chosen_dimensions(frame, dimensions)
    names_in_board = [f"mean_{n}" if n in (*_COLUMNS, *_TRAILING) else n for n in names]
    if len(n_dropped) > MAX_MODELS:
        raise InputError(f"A leaderboard holds up to {MAX_MODELS} models. Select some.")
    frame = frame[frame["dimension"].isin(names)]
    absent = [name for name in names if name not in set(frame["dimension"])]
    whole = frame[frame.groupby(["model", "task"])["dimension"].transform("nunique") == len(names)]
    board = pd.DataFrame({"n_dropped": n_dropped})
    board["n_tasks"] = whole.groupby("model")["task"].nunique().reindex(board.index, fill_value=0)
    board["n"] = whole["model"].value_counts().reindex(board.index, fill_value=0)
    board["n_dropped"] += (
        frame["model"].value_counts().reindex(board.index, fill_value=0) - board["n"]
    )
    too_few = f"fewer than {min_tasks} tasks, which min_tasks asks for"
    board["note"] = f"no scores on {listing(absent)}" if absent else too_few
    ranked = board[board["n_tasks"] >= min_tasks]
    if len(ranked):
        bounds = tuple(len(names) * end for end in scale or (-np.inf, np.inf))
        found = _estimates(whole[whole["model"].isin(ranked.index)], names, ranked, bounds)
        found = found.rename(columns=dict(enumerate(names_in_board)))
        board = board.join(found.drop(columns="note"))
        board.loc[found.index, "note"] = found["note"]
    board = board.reset_index().reindex(columns=[*_COLUMNS, *names_in_board, *_TRAILING])
    board = board.sort_values(["rank", "model"], ignore_index=True)
    return signed(
        board.assign(tied_with=board["tied_with"].astype("str").fillna("")),
        score=" + ".join(names),
        adjusted_for="rater and task",
        interval="95% jackknife over tasks",
        ties="holm",
    )


def task_scores(
    scores: pd.DataFrame,
    dimensions: Columns | None = None,
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Each model's mean over the dimensions on each task, allowing for the raters' severity.

    The interval is over the task's works (variants and samples), so it needs two.

    Returns:
        task, model, mean, ci_low, ci_high, rank, n (works), note.
    """
    frame, _ = work_scores(scores)
    names = chosen_dimensions(frame, dimensions)
    frame = frame[frame["dimension"].isin(names)]
    for _, part in frame.groupby("dimension"):
        layout = _by_rater(part)
        frame.loc[part.index, "score"] = layout.adjusted(layout.ridge())
    works = frame.pivot_table("score", ["task", "model", "work"], "dimension")
    rows = []
    for (task, model), values in (
        works.reindex(columns=names).dropna().mean(axis=1).groupby(level=[0, 1])
    ):
        mean = Mean.of(values.to_numpy(), np.arange(len(values)))
        found = mean.inference(scale or (-np.inf, np.inf))
        note = found.note if len(values) > 1 else "no interval from one work"
        rows.append((task, model, mean.estimate, found.low, found.high, len(values), note))
    result = pd.DataFrame(rows, columns=["task", "model", "mean", "ci_low", "ci_high", "n", "note"])
    rank = result["mean"].astype(float).round(6).groupby(result["task"]).rank("min", False)
    result.insert(5, "rank", rank)
    return signed(
        result, mean_of=", ".join(names), adjusted_for="rater", interval="95% t over works"
    )


class _Dimension(NamedTuple):
    """One dimension's scores, ready to be pooled with any tasks left out."""

    by_rater: Layout
    tasks: np.ndarray  # of each score
    cells: np.ndarray  # of each work: its model and task, numbered
    n_models: int

    def by_task(self, scores: np.ndarray, kept: np.ndarray) -> Layout:
        works = means_by(self.by_rater.blocks[kept], scores, len(self.cells))
        present = ~np.isnan(works)
        cells, of_work = np.unique(self.cells[present], return_inverse=True)
        tasks, models = np.divmod(cells, self.n_models)
        return Layout(means_by(of_work, works[present], len(cells)), models, tasks)

    def means(self, kept: np.ndarray, ridges: tuple[float, float]) -> np.ndarray:
        cells = self.by_task(self.by_rater.where(kept).adjusted(ridges[0]), kept)
        return means_by(cells.blocks, cells.adjusted(ridges[1]), self.n_models)

    def ridges(self) -> tuple[float, float]:
        of_raters, everything = self.by_rater.ridge(), np.ones(len(self.tasks), bool)
        return of_raters, self.by_task(self.by_rater.adjusted(of_raters), everything).ridge()


def _by_rater(part: pd.DataFrame) -> Layout:
    raters = part.groupby(["human", "rater"]).ngroup().to_numpy()
    return Layout(part["score"].to_numpy(), unit_codes(part, "work"), raters)


def _estimates(
    frame: pd.DataFrame, names: list[str], ranked: pd.DataFrame, bounds: tuple[float, ...]
) -> pd.DataFrame:
    n_models = len(ranked)
    frame = frame.assign(
        model=ranked.index.get_indexer(frame["model"]), task=unit_codes(frame, "task")
    )
    parts = []
    for name in names:
        part = frame[frame["dimension"] == name]
        cells = (part["task"] * n_models + part["model"]).groupby(part["work"]).first().to_numpy()
        dimension = _Dimension(_by_rater(part), part["task"].to_numpy(), cells, n_models)
        parts.append((dimension, dimension.ridges()))

    def pooled(tasks: np.ndarray, adjust: bool = True) -> np.ndarray:
        return np.array(
            [d.means(tasks[d.tasks], ridges if adjust else (np.inf, np.inf)) for d, ridges in parts]
        )

    every_task = np.ones(frame["task"].max() + 1, bool)
    found = pd.DataFrame(pooled(every_task).T, ranked.index)
    totals = found.sum(axis=1).to_numpy()
    replicates = jackknife(lambda tasks: pooled(tasks).sum(axis=0), len(every_task), n_models)
    means = [
        Mean.jackknifed(total, replicates[:, model], min(n_tasks, len(replicates)) - 1)
        for model, (total, n_tasks) in enumerate(zip(totals, ranked["n_tasks"], strict=True))
    ]
    inferences = [mean.inference((bounds[0], bounds[1])) for mean in means]
    islands = _islands(frame)
    apart = _told_apart(means, islands)
    above = totals.round(6)[None] > totals.round(6)[:, None]
    tied = ~apart & ~np.eye(n_models, dtype=bool)
    alone = "no rater or no task links it to some other models, so it ties with them"
    return found.assign(
        score=totals,
        ci_low=[each.low for each in inferences],
        ci_high=[each.high for each in inferences],
        rank=1 + above.sum(axis=1),
        rank_low=1 + (above & apart).sum(axis=1),
        rank_high=n_models - (above.T & apart).sum(axis=1),
        tied_with=[", ".join(ranked.index[row]) for row in tied],
        unadjusted=pooled(every_task, adjust=False).sum(axis=0),
        note=[intervals.join_notes(each.note, alone * bool(islands.any())) for each in inferences],
    )


def _islands(frame: pd.DataFrame) -> np.ndarray:
    """Models on different islands share no rater or no task, even by way of others."""
    models = frame["model"].to_numpy()
    firsts = np.unique(models, return_index=True)[1]
    links = (_by_rater(frame).levels, frame["task"].to_numpy())
    islands = [Layout(np.zeros(len(models)), models, each).islands()[firsts] for each in links]
    return np.unique(islands, axis=1, return_inverse=True)[1].ravel()


def _told_apart(means: list[Mean], islands: np.ndarray) -> np.ndarray:
    pairs = [(a, b) for a, b in combinations(range(len(means)), 2) if islands[a] == islands[b]]
    p_values = []
    for a, b in pairs:
        found = compare_means(means[a], means[b])
        # The same lead on every task leaves no variance for a t test, but a sign test holds.
        constant = found.low == found.high and abs(found.low) > 1e-6
        level = abs(means[a].estimate - means[b].estimate) <= 1e-6
        p_values.append(
            1 if level else 0.5 ** min(means[a].df, means[b].df) if constant else found.p
        )
    apart = np.zeros((len(means), len(means)), bool)
    adjusted = intervals.adjusted(pd.Series(p_values, dtype=float), "holm")
    for (a, b), p in zip(pairs, adjusted, strict=True):
        apart[a, b] = apart[b, a] = p < 1 - intervals.CONFIDENCE
    return apart
