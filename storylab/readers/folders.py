"""The files of a folder or an archive, read in turn and never extracted."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, NoReturn

from storylab.errors import InputError, quote

MAX_FILE_BYTES = 256 << 20
MAX_TOTAL_BYTES = 16 << 30
MAX_FILES = 500_000
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
# zipfile raises RuntimeError for a password or an unknown compression, ValueError for bad offsets.
_UNREADABLE = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def slashed(name: str) -> PurePosixPath:
    """A relative path as any system writes it."""
    return PurePosixPath(name.replace("\\", "/").lstrip("/"))


def visible_files(folder: Path) -> list[str]:
    """The relative paths of all files below a folder, sorted."""

    def fail(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).")

    names, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        here = Path(parent)
        # A link may lead back to a folder above.
        is_new = here.resolve() not in seen
        seen.add(here.resolve())
        folders[:] = sorted(name for name in folders if is_new and not is_hidden(name))
        found = [here / name for name in files if is_new and not is_hidden(name)]
        names += [path.relative_to(folder).as_posix() for path in found if path.is_file()]
    return sorted(names)


def read_files(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each wanted file in a folder or an archive, or of a lone file."""
    try:
        with ExitStack() as stack:
            for member in _members(path, wanted, stack):
                parts = slashed(member.name).parts
                if wanted(name := "/".join(parts)) and not any(map(is_hidden, parts)):
                    with member.open() as file:
                        # A name that is not UTF-8 could not be stored or printed.
                        yield (
                            name.encode(errors="backslashreplace").decode(),
                            file.read(member.size),
                        )
    except InputError:
        raise
    except _UNREADABLE as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: cannot be read ({cause}). Copy or download it again.") from None


def _members(path: Path, wanted: Callable[[str], bool], stack: ExitStack) -> Iterable[_Member]:
    """Limits are checked before anything is read, except in a tar file, which has no index."""
    if path.is_dir() or not is_archive(path):
        root, names = (path, visible_files(path)) if path.is_dir() else (path.parent, [path.name])
        files = {name: root / name for name in names if wanted(name)}
        members = [_Member(n, f.stat().st_size, partial(f.open, "rb")) for n, f in files.items()]
    elif path.suffix.lower() == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        index = [info for info in archive.infolist() if wanted(slashed(info.filename).name)]
        members = [_Member(i.filename, i.file_size, partial(archive.open, i)) for i in index]
    else:
        return _within_limits(path, _tar_members(path))
    return list(_within_limits(path, members))


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as tar:
        for info in tar:
            if info.isfile():
                yield _Member(info.name, info.size, partial(tar.extractfile, info))
            elif not info.isdir():
                yield _Member(info.name, 0, partial(_refuse_link, path, info.name))
        # tarfile takes a damaged header for the end, and stops short of the checksum.
        rest = tar.fileobj.read(1 << 20) if tar.fileobj else b""
        if not rest or any(rest):
            raise EOFError("the archive is cut off or damaged")


def _refuse_link(path: Path, name: str) -> NoReturn:
    raise InputError(f"{path}: {quote(name)} is a link. Pack the file itself (tar -h).")


def _within_limits(path: Path, members: Iterable[_Member]) -> Iterator[_Member]:
    total = 0
    for count, member in enumerate(members, start=1):
        total += member.size
        if not 0 <= member.size <= MAX_FILE_BYTES:
            raise InputError(
                f"{path}: {quote(member.name)} is over {MAX_FILE_BYTES >> 20} MiB. Take it out."
            )
        if total > MAX_TOTAL_BYTES or count > MAX_FILES:
            raise InputError(
                f"{path}: holds over {MAX_TOTAL_BYTES >> 30} GiB or {MAX_FILES:,} files. Read it "
                "in parts."
            )
        yield member


def is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")
