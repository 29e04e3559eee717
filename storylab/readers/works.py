"""The works in a folder or a table, for a benchmark to import."""

from pathlib import Path
from typing import NamedTuple

from storylab.errors import InputError
from storylab.readers.folders import is_hidden, slashed
from storylab.readers.header import Need
from storylab.readers.table import read_table

MODEL_NAMES = ("model", "model_name", "system", "author")
_CLUTTER = ("thumbs.db", "desktop.ini")


class Entry(NamedTuple):
    place: str
    model: str
    task: str
    variant: str = ""
    sample: str = ""
    family: str = ""
    text: str = ""
    file: Path | None = None
    root: Path = Path()  # which no file may leave
    number: str = ""  # the 2 of TASK.2.txt


def list_works(path: Path) -> list[Entry]:
    entries = _in_folder(path) if path.is_dir() else _in_table(path)
    if not entries:
        raise InputError(f"{path}: no works found. Lay them out as MODEL/TASK.txt, .png and so on.")
    return entries


def _in_folder(root: Path) -> list[Entry]:
    entries = []
    for model in (path for path in _children(root) if path.is_dir()):
        for path in _children(model):
            name = path.name if path.is_dir() else path.stem
            task, _, number = name.rpartition(".")
            task, number = (task, number) if task and number.isdigit() else (name, "")
            entries.append(Entry(str(path), model.name, task, file=path, root=root, number=number))
    return entries


def _children(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if not (is_hidden(path.name) or path.name.lower() in _CLUTTER)]


def _in_table(path: Path) -> list[Entry]:
    table = read_table(path, {"model": Need(MODEL_NAMES), "task": Need(["task"])})
    columns = {name: table.find(name) for name in ("variant", "sample", "family")}
    columns |= table.columns | {"file": table.find("file", "path", "filename")}
    cells = {name: table.ids(column).fillna("") for name, column in columns.items() if column}
    if text := table.find("text", "story", "output", "content"):
        cells["text"] = table.text(text).str.replace("\r\n", "\n")
    if not (text or columns["file"]):
        raise InputError(f"{path}: no column 'text' or 'file'. Add one.")
    entries = []
    for row, values in enumerate(zip(*cells.values(), strict=True)):
        found, place = dict(zip(cells, values, strict=True)), table.where(row)
        name = found.pop("file", "")
        file = path.parent / slashed(name) if name else None
        if not (found["model"] and found["task"]):
            raise InputError(f"{place}: the model or the task is missing. Fill it in.")
        if file and found.get("text", "").strip():
            raise InputError(f"{place}: there is both a text and a file. Keep one.")
        if file and not file.exists():
            raise InputError(f"{place}: no file {file}. Paths are read from the table's folder.")
        entries.append(Entry(place, file=file, root=path.parent, **found))
    return entries
