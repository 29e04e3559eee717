"""Run notebooks through papermill, several at once."""

import copy
import logging
import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.translators import translate_parameters
from tqdm import tqdm

from storylab.errors import DownloadError, InputError, MissingError, NotebookError
from storylab.reproduce.notebook import Notebook

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_OWN_ERRORS = {error.__name__: error for error in (InputError, DownloadError, MissingError)}


Run = tuple[Notebook, dict[str, Any], Path]


def execute_all(runs: Sequence[Run], jobs: int) -> list[nbformat.NotebookNode | MissingError]:
    """Each notebook as executed, or what it lacks. Any other failure stops them all."""
    managers: list[AsyncKernelManager] = []

    class ThisPython(AsyncKernelManager):
        """A user's own "python3" kernel may belong to an environment without this storylab."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            managers.append(self)

    def attempt(run: Run) -> nbformat.NotebookNode | MissingError:
        try:
            return _execute(*run, ThisPython)
        except MissingError as error:
            return error
        except InputError as error:
            if len(runs) == 1:
                raise
            hint = "To run only some notebooks, name them."
            raise InputError(f"{run[0].name}: {error} {hint}") from None

    # A long notebook that started last would run on alone.
    order = sorted(range(len(runs)), key=lambda index: -len(runs[index][0].content.cells))
    with ThreadPoolExecutor(jobs) as pool:
        futures = {index: pool.submit(attempt, runs[index]) for index in order}
        try:
            done = as_completed(futures.values())
            for future in tqdm(done, "Running notebooks", len(runs), leave=False, disable=None):
                future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            _stop(list(futures.values()), managers)
    return [futures[index].result() for index in range(len(runs))]


def _stop(futures: list[Future[Any]], managers: list[AsyncKernelManager]) -> None:
    # papermill would log each of these deaths as an error, burying the real one.
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        while unfinished := [future for future in futures if not future.done()]:
            for manager in managers:
                if process := getattr(manager.provisioner, "process", None):
                    process.kill()
            wait(unfinished, 0.2)
    finally:
        logging.disable(level)


def _execute(
    notebook: Notebook, parameters: dict[str, Any], folder: Path, manager: type
) -> nbformat.NotebookNode:
    """Run a notebook from the current directory, with its tables and figures going to a folder."""
    out = {"out": str(folder)} if "out" in notebook.parameters else {}
    content = copy.deepcopy(notebook.content)
    try:
        executed = papermill.execute_notebook(
            content,
            None,
            parameters | out,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel_manager_class=manager,
            extra_arguments=["--log-level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in _OWN_ERRORS:
            raise _OWN_ERRORS[error.ename](error.evalue) from None
        trace = _COLOUR_CODES.sub("", "\n".join(error.traceback))
        raise NotebookError(f"{notebook.path.name} failed:\n{trace}") from None
    except RuntimeError as error:
        raise NotebookError(f"{notebook.path.name} failed: {error}") from None

    # The scratch folder is about to go, and says nothing to a reader.
    executed.metadata.papermill = {"parameters": parameters}
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = translate_parameters("python3", "python", parameters)
    return executed
