"""Finds a work's files, and decides which others it may read."""

import codecs
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from storylab.errors import InputError, listing
from storylab.player.scene import BrokenError
from storylab.readers.folders import slashed, visible_files

MAX_FILE_BYTES = 64 << 20
MAX_SOURCE_FILES = 1_000
KINDS = {
    ".ink": ".ink",
    ".json": ".json",
    ".twee": ".twee",
    ".tw": ".twee",
    ".html": ".html",
    ".htm": ".html",
}
# What a lone file may load from a folder that it shares with the user's other files.
_ASSETS = {
    *(".ink", ".html", ".htm", ".js", ".mjs", ".wasm", ".css", ".woff", ".woff2", ".ttf", ".otf"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico", ".bmp"),
    *(".mp3", ".ogg", ".opus", ".wav", ".m4a", ".flac", ".mp4", ".webm"),
}


@dataclass(frozen=True)
class Work:
    kind: str  # one of the values of KINDS
    files: tuple[Path, ...]  # one, except for Twee
    folder: Path
    owns_folder: bool

    def asset(self, name: str) -> Path | None:
        """The file that the work calls ``name``, unless it is absent or not the work's to read."""
        try:
            path = (self.folder / slashed(name)).resolve()
            parts = path.relative_to(self.folder).parts
            is_small_file = path.is_file() and path.stat().st_size <= MAX_FILE_BYTES
        except (OSError, RuntimeError, ValueError):
            return None
        is_hidden = any(part.startswith(".") for part in parts)
        is_allowed = self.owns_folder or path.suffix.lower() in _ASSETS
        return path if is_small_file and is_allowed and not is_hidden else None


def find_work(source: str | PathLike[str]) -> Work:
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected the path of a file or folder, not {type(source).__name__}.")
    path = Path(source).expanduser().resolve()
    if path.is_dir():
        return _folder_work(path)
    if not path.is_file():
        raise InputError(f"{source}: there is no such file or folder.")
    if path.suffix.lower() not in KINDS:
        raise InputError(f"{source}: cannot be played. Give a folder, or one of {listing(KINDS)}.")
    owns_folder = path.name == "index.html" and not _holds_home(path.parent)
    return Work(KINDS[path.suffix.lower()], (path,), path.parent, owns_folder)


def _folder_work(folder: Path) -> Work:
    work = Work(".html", (), folder, not _holds_home(folder))
    if index := work.asset("index.html"):
        return Work(".html", (index,), folder, work.owns_folder)
    names = [n for n in visible_files(folder) if KINDS.get(Path(n).suffix.lower()) == ".twee"]
    if len(names) > MAX_SOURCE_FILES:
        raise InputError(f"{folder}: holds over {MAX_SOURCE_FILES:,} Twee files. Name one story.")
    files = [folder / name for name in names if (folder / name).resolve().is_relative_to(folder)]
    if not files:
        raise InputError(f"{folder}: holds neither index.html nor Twee files. Name the main file.")
    return Work(".twee", tuple(files), folder, work.owns_folder)


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: is over {MAX_FILE_BYTES >> 20} MiB, the most that is played.")
    return path.read_bytes()


def read_source(path: Path) -> str:
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        return b"\n".join(content.splitlines()).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BrokenError(f"line {line} is not UTF-8 text") from None
