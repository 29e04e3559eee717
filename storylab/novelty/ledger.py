"""The paper's figures beside storylab's, with the reason for each difference."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from storylab.datasets.published import published
from storylab.errors import InputError
from storylab.novelty import patterns
from storylab.novelty.result import Novelty
from storylab.stats.columns import signed

NEW, PREVIOUS = ["NS1", "NS2"], [f"PS{number}" for number in range(1, 8)]
PAPER_BANDS = (0.25, 0.5)
_THRESHOLDS = {
    "separation": 4,
    "matching": "literal",
    "tolerance": 20,
    "bands": "0.25,0.5",
    "similarity": 0.75,
}
# From the paper's prose.
_CLIMAX, _WINDOW, _N_HARMFUL, _N_REINCORPORATING = 15, [9, 16], 4, 4
_PATTERN_ROWS = {
    "dominant_action_type": ("Dominant action type", "action_type"),
    "action_type_novelty": ("Action type verdict", "action_type_verdict"),
    "reincorporation_use": ("Reincorporation verdict", "reincorporation_verdict"),
    "reincorporated_number_novelty_pct": ("Novelty of number (%)", "number_novelty"),
    "dr_novelty_pct": ("Novelty of DR (%)", "dr_novelty"),
}
_NO_WEIGHTS = "the paper's tension values are unpublished"
_NO_ATOMS = "the 2011 files and similarity measure are unpublished"
_FITTED_EDITS = "fitted: depends on the inferred edits"
_PS7_EDIT = "fitted: depends on PS7's inferred edit"
_FITTED_LABELS = "fitted: depends on two relabelled actions"

Row = tuple[str, str, str, str, str]


def novelty_ledger(result: Novelty | None = None) -> pd.DataFrame:
    """item, published, computed, status (matches or differs), reason.

    Args:
        result: the paper's two stories, evaluated against its seven at its thresholds. Without
            it, the paper's scores and verdicts are recomputed from its own printed counts.
    """
    rows = _from_printed() if result is None else _from_replay(result)
    table = pd.DataFrame(rows, columns=["item", "published", "computed", "status", "reason"])
    return table if result is None else signed(table, **result.summary.attrs["signature"])


def reincorporation_rule() -> pd.DataFrame:
    """The paper's Table 1, and the verdicts that storylab gives in its six cases."""
    table = published("novelty/table1_reincorporation_rule")
    table.columns = ["previous stories with a return", "the new story has one", "published"]
    verdicts = []
    for n_with in (1, 4, 7):
        # Ten previous stories, then one without a return and one with.
        found = pd.DataFrame({"story": [*range(n_with), 11], "distance": 4})
        verdicts += list(
            patterns.reincorporation(found, 12, 10, PAPER_BANDS)["reincorporation_verdict"][10:]
        )
    return table.assign(computed=verdicts)


def _from_printed() -> Iterator[Row]:
    report, summary = published("novelty/stn_report_ns1"), _summary()
    stn = 100 * report["differences"] / (report["differences"] + report["coincidences"])
    yield _row("NS1 STN by story (%)", report["stn_pct"], stn)
    yield _row(
        "NS1 average STN (%)",
        [summary.loc["average_stn_pct", "NS1"]],
        [stn.mean()],
        "only if the seven are not rounded first",
    )
    stories, returns = pd.Index([*PREVIOUS, *NEW]), published("novelty/table3_reincorporation")
    found = pd.DataFrame(
        {"story": stories.get_indexer(returns["story"]), "distance": returns["dr"]}
    )
    types = patterns.dominant_types(_table2().loc[stories], len(PREVIOUS), PAPER_BANDS)
    both = types.join(patterns.reincorporation(found, len(stories), len(PREVIOUS), PAPER_BANDS))
    yield from _pattern_rows(both[len(PREVIOUS) :], "")
    sweep = published("novelty/ncs_similarity").query("similarity_pct == 75")
    ncs = 100 * (1 - sweep["similar_atoms"].astype(int) / sweep["new_atoms"])
    yield _row("NCS at 75% (%)", summary.loc["ncs_pct_at_75"], ncs)


def _from_replay(result: Novelty) -> Iterator[Row]:
    found, paper = result.summary, _summary()
    if (
        found["story"].tolist() != NEW
        or result.previous_tension["story"].unique().tolist() != PREVIOUS
    ):
        raise InputError('The ledger is for the stories of datasets.novelty_study("open").')
    for name, value in _THRESHOLDS.items():
        if (used := found.attrs["signature"][name]) != value:
            raise InputError(f"The paper's figures are for {name}={value}, not {used}. Use that.")
    lowest = 100 * result.sequences.groupby("story")["novelty"].min()
    yield _row(
        "Sequence novelty, SD 0 to 4 (%)",
        paper.loc["sequence_novelty_pct_sd0_to_4"],
        lowest,
        "pairs are compared literally, names included",
    )

    report, own = published("novelty/stn_report_ns1"), result.structure.query("story == 'NS1'")
    totals = report["coincidences"] + report["differences"]
    yield _row("NS1 points compared", totals, own["overlap"], _PS7_EDIT)
    curves = result.aligned("NS1", ["PS6", "PS7"])
    climax = curves["position"][curves["value"][curves["story"] == "NS1"].idxmax()]
    ends = curves.groupby("story")["position"]
    window = [climax, ends.min().max(), ends.max().min()]
    yield _row("Figure 1: climax, first, last", [_CLIMAX, *_WINDOW], window, _PS7_EDIT)
    yield _row("NS1 coincidences", report["coincidences"], own["coincidences"], _NO_WEIGHTS)
    for story, value in zip(NEW, 100 * found["structure"], strict=True):
        yield _row(
            f"{story} average STN (%)", [paper.loc["average_stn_pct", story]], [value], _NO_WEIGHTS
        )

    shares = 100 * result.action_types.pivot(index="story", columns="category", values="share")
    reasons = dict.fromkeys(["PS2", "PS5", "PS6"], _FITTED_LABELS) | dict.fromkeys(
        ["PS1", "PS7"], _FITTED_EDITS
    )
    reasons["PS3"] = "even with its inferred edit, it has one harmful action more than the paper's"
    for story, printed in _table2().iterrows():
        reason = reasons.get(str(story), "borderline categories were read off this table")
        # The paper nudges the last digit so that columns add up to 100.
        yield _row(
            f"Table 2: {story} (%)", printed, shares.loc[story, printed.index], reason, 0.011
        )
    lists = published("novelty/table3_reincorporation"), result.reincorporation
    columns = [["story", "character", "dr"], ["story", "character", "distance"]]
    printed, computed = (
        t[c].set_axis(columns[1], axis=1) for t, c in zip(lists, columns, strict=True)
    )
    both = printed.merge(computed, "outer", ["story", "character"]).astype(object).fillna("none")
    yield _row(
        "Table 3: distances",
        both["distance_x"],
        both["distance_y"],
        "fitted: the least distance, twice_before and the edits",
    )
    yield from _pattern_rows(found, "follows from Table 3")

    yield _row("New atoms", paper.loc["new_atoms"], found["new_atoms"], _NO_ATOMS)
    sweep = result.similarity.assign(
        similarity_pct=(100 * result.similarity["similarity"]).round().astype(int)
    )
    for story, rows in (
        published("novelty/ncs_similarity")
        .merge(sweep, on=["story", "similarity_pct"])
        .groupby("story")
    ):
        item = f"{story} similar atoms at {', '.join(map(str, rows['similarity_pct']))}%"
        yield _row(item, rows["similar_atoms"], rows["n_similar"], _NO_ATOMS)
    yield _row("NCS at 75% (%)", paper.loc["ncs_pct_at_75"], 100 * found["ncs"], _NO_ATOMS)


def _pattern_rows(found: pd.DataFrame, reason: str) -> Iterator[Row]:
    paper, n = _summary(), len(PREVIOUS)
    alike = n * found["action_type_share"][:1]
    yield _row("Previous stories of that type", [_N_HARMFUL], alike, "only if PS6's tie counts")
    returning = n * found["reincorporation_share"][:1]
    fitted = reason and "fitted: the least distance and twice_before"
    yield _row("Previous stories with a return", [_N_REINCORPORATING], returning, fitted)
    for measure, (item, column) in _PATTERN_ROWS.items():
        values = 100 * found[column] if measure.endswith("pct") else found[column]
        yield _row(item, paper.loc[measure], values, "" if "type" in measure else reason)


def _row(
    item: str,
    printed: Iterable[Any],
    computed: Iterable[Any],
    reason: str = "",
    margin: float = 0.5,
) -> Row:
    """Figures match within the paper's rounding."""
    theirs, ours = pd.Series(list(printed)).astype(str), list(computed)
    same = all(_agrees(text, value, margin) for text, value in zip(theirs, ours, strict=True))
    shown = (v if isinstance(v, str) else f"{round(v, 2):g}" for v in ours)
    paper = ", ".join(theirs.str.removesuffix(".0"))
    return item, paper, ", ".join(shown), "matches" if same else "differs", reason


def _agrees(printed: str, value: Any, margin: float) -> bool:
    if isinstance(value, str) or printed == "none":
        return bool(printed == value)
    if printed.startswith(">="):
        return bool(value >= float(printed[2:]))
    return bool(abs(float(printed) - value) <= margin)


def _summary() -> pd.DataFrame:
    return published("novelty/summary").set_index("measure")


def _table2() -> pd.DataFrame:
    table = published("novelty/table2_action_types").set_index("story")
    return table.rename(columns=lambda name: name.removesuffix("_pct"))
