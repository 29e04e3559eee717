"""Run one notebook through papermill."""

import copy
import re
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.translators import translate_parameters

from storylab.errors import DownloadError, InputError, MissingError, NotebookError
from storylab.reproduce.notebook import Notebook

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_OWN_ERRORS = {error.__name__: error for error in (InputError, DownloadError, MissingError)}


class _ThisPython(AsyncKernelManager):
    """A user's own "python3" kernel may belong to an environment without this storylab."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def execute(notebook: Notebook, parameters: dict[str, Any], folder: Path) -> nbformat.NotebookNode:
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
            kernel_manager_class=_ThisPython,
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
