"""Finding notebooks, and the parameters they declare."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat

from storylab.errors import InputError, listing, quote
from storylab.parameters import convert
from storylab.resources import NOTEBOOKS


@dataclass(frozen=True)
class Parameter:
    type: str  # as annotated, without spaces
    default: Any


@dataclass(frozen=True)
class Notebook:
    path: Path
    content: nbformat.NotebookNode
    parameters: dict[str, Parameter]

    @classmethod
    def load(cls, path: Path) -> "Notebook":
        try:
            content = nbformat.read(path, as_version=4)
            tagged = [c for c in content.cells if is_parameters(c)]
            return cls(path, content, declared_parameters(tagged[0].source if tagged else ""))
        except (
            OSError,
            ValueError,
            AttributeError,
            SyntaxError,
            nbformat.ValidationError,
        ) as error:
            raise InputError(f"{path}: not a readable notebook ({error}).") from None

    @property
    def name(self) -> str:
        return _name(self.path)


def is_parameters(cell: nbformat.NotebookNode) -> bool:
    return "parameters" in cell.metadata.get("tags", [])


def title_of(cells: Sequence[nbformat.NotebookNode], otherwise: str) -> str:
    prose = [line for c in cells if c.cell_type == "markdown" for line in c.source.splitlines()]
    return next((line[2:] for line in prose if line.startswith("# ")), otherwise)


def find_notebooks(names: Sequence[str | Path]) -> list[Notebook]:
    """Shipped notebooks by name and any others by path. No names means every shipped one."""
    shipped = {_name(path): path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    paths = []
    for name in names or shipped:
        path = Path(name)
        if path.suffix == ".ipynb" and path.is_file():
            paths.append(path.resolve())
        elif len(path.parts) == 1 and _name(path) in shipped:
            paths.append(shipped[_name(path)])
        else:
            raise InputError(
                f"No notebook {quote(name)}. Give a path to an .ipynb file, or one of "
                f"{listing(shipped)}."
            )
    notebooks = [Notebook.load(path) for path in dict.fromkeys(paths)]
    if len({notebook.name for notebook in notebooks}) < len(notebooks):
        raise InputError("Two of the notebooks have one name and would share a folder. Rename one.")
    return notebooks


def declared_parameters(source: str) -> dict[str, Parameter]:
    """A parameters cell's assignments. papermill's own reader skips some valid ones."""
    parameters = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
                declared = ast.unparse(annotation).replace(" ", "").strip("'")
                parameters[name] = Parameter(declared, _default(value))
            case ast.Assign([ast.Name(name)], value):
                default = _default(value)
                parameters[name] = Parameter(type(default).__name__, default)
    return parameters


def assign_parameters(
    notebooks: Sequence[Notebook], given: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """For each notebook, the given values that it declares, in the types it declares."""
    known = sorted({name for notebook in notebooks for name in notebook.parameters})
    for name in given:
        if name not in known:
            hint = "".join(f" Did you mean {quote(n)}?" for n in get_close_matches(name, known, 1))
            raise InputError(
                f"Unknown parameter {quote(name)}.{hint} The notebooks take {listing(known, 60)}."
            )
    return [
        {
            name: convert(name, value, notebook.parameters[name].type)
            for name, value in given.items()
            if name in notebook.parameters
        }
        for notebook in notebooks
    ]


def _default(expression: ast.expr) -> Any:
    try:
        return ast.literal_eval(expression)
    except ValueError:
        return ast.unparse(expression)


def _name(path: Path) -> str:
    """The file's name without the number that orders it."""
    return re.sub(r"^\d+_(?=\w)", "", path.stem)
