"""The jobs that take one file and give one table, for the command line."""

from pathlib import Path
from typing import Any

import pandas as pd

import storylab as sl
from storylab.datasets.source import Source
from storylab.errors import InputError, check_choice
from storylab.readers.header import Need
from storylab.readers.table import read_table
from storylab.report.layouts import grid, plain_table
from storylab.report.page import Page
from storylab.report.table import Table
from storylab.text.spreadsheet import safe_csv

_NOVELTY = ["generator", "story", "sequence", "structure", "number_novelty", "dr_novelty", "ncs"]
_WRITERS = {".csv": Table.to_csv, ".md": Table.to_markdown, ".tex": Table.to_latex}


def edits_job(path: Path, metrics: list[str], rows: Path | None, **columns: Any) -> Table:
    """Mean precision by model. ``rows`` gets the file's other columns with every score."""
    study = sl.datasets.edit_study(edits=path, rated=False, **columns)
    scores = sl.score_edits(study.edits, metrics)
    scored = study.edits.assign(**scores)
    if rows:
        _check_target(rows, [path], [".csv"])
        texts = ["generated", "edited", "context"]
        rows.write_text(safe_csv(scored.drop(columns=texts, errors="ignore")), "utf-8")
    shares = list(scores.filter(like="_precision"))
    means = sl.mean_scores(scored, shares, "model", study.cluster, (0, 1))
    caption = "The share of the generated text that was kept, in percent."
    return _captioned(
        study.source, grid(means, "model", "criterion", percent=True), caption, scores
    )


def agreement_job(
    path: Path, coefficients: list[str], n_boot: int, seed: int, **columns: Any
) -> Table:
    columns["batch" if _is_batch(path) else "ratings"] = path
    study = sl.datasets.crowd_study(**columns)
    by = ["condition"] if study.ratings["condition"].nunique() > 1 else []
    found = sl.agreement(
        study.ratings, coefficients or study.coefficients, by=by, n_boot=n_boot, seed=seed
    )
    return _captioned(study.source, grid(found, ["criterion", *by], "coefficient"), "Agreement.")


def novelty_job(new: Path, previous: Path, actions: Path | None, categories: Path | None) -> Table:
    study = sl.datasets.novelty_study("sample", new, previous, actions or "", categories or "")
    summary = sl.evaluate_novelty(study.new, study.kb).summary
    return _captioned(
        study.source,
        plain_table(summary, [name for name in _NOVELTY if name in summary]),
        "The Evaluator's scores for each story.",
    )


def deliver(table: Table, out: Path | None, inputs: list[Path | None]) -> None:
    """Print the table, and write it in the format of ``out``'s suffix."""
    print(table, end="")
    if out:
        _check_target(out, inputs, list(_WRITERS))
        out.write_text(_WRITERS[out.suffix.lower()](table), "utf-8")


def _is_batch(path: Path) -> bool:
    try:
        table = read_table(path, {"rater": Need(["WorkerId"])})
    except InputError:
        return False
    return any(name.lower().startswith("answer.") for name in table.frame)


def _captioned(source: Source, table: Table, caption: str, *used: pd.DataFrame) -> Table:
    page = Page(source)
    for result in used:
        page.uses(result)
    return page.captioned(table, caption)


def _check_target(target: Path, inputs: list[Path | None], suffixes: list[str]) -> None:
    check_choice("file type", target.suffix.lower(), suffixes)
    if target.exists() and any(path and target.samefile(path) for path in inputs):
        raise InputError(f"{target} is an input. Name another file for the result.")
    target.parent.mkdir(parents=True, exist_ok=True)
