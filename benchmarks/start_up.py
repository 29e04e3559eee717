"""Imports, the command's help, and the whole sample report against papermill."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Result, best_seconds, python, race

from storylab.resources import NOTEBOOKS


def command(name, *arguments):
    program = Path(sys.executable).with_name(name)
    subprocess.run([program, *arguments], check=True, capture_output=True)


def against_pandas(job, ours):
    peer, seconds = best_seconds(lambda: python("import pandas"), ours, repeats=7)
    times = f"`import pandas`, {peer:.2f} s", f"{seconds:.2f} s"
    return Result(
        job, *times, f"{seconds / peer:.2f}x the time", "within 1.5x", seconds <= 1.5 * peer
    )


def results():
    yield against_pandas("`import storylab`", lambda: python("import storylab"))
    yield against_pandas("`storylab --help`", lambda: command("storylab", "--help"))
    with tempfile.TemporaryDirectory() as folder:

        def in_turn():
            for path in sorted(NOTEBOOKS.glob("*.ipynb")):
                saved = ["-r", "out", Path(folder, path.stem)]
                command("papermill", path, Path(folder, path.name), *saved)

        def report(*options):
            command("storylab", "report", "--out", Path(folder, "report"), *options)

        job = "The whole sample report"
        yield race(job, "papermill in turn", in_turn, lambda: report("--force"), 1.5, repeats=1)
        [seconds] = best_seconds(report, repeats=3)
        yield Result("The same with nothing changed", "", f"{seconds:.3g} s", "", "", True)
