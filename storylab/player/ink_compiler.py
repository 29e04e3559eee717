"""Compiles ink source in a scratch folder that holds only the files the work may include."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from storylab.errors import InputError, MissingError, quote
from storylab.player.guard import Guard, bare_environment
from storylab.player.scene import BrokenError
from storylab.player.work import MAX_SOURCE_FILES, Work, read_source

_COMPILERS = ("inkjs-compiler", "inklecate")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_INCLUDE = re.compile(r"^[ \t]*INCLUDE[ \t]+(\S[^\n]*)|INCLUDE", re.MULTILINE)
# The compilers also obey INCLUDE in mid-line, so they see the word only where it was checked.
_MASK = "INCLU_storylab_DE"
_PLACE = re.compile(r"'[^']*?part(\d+)\.ink' ")


def find_compiler() -> str:
    for name in _COMPILERS:
        if found := shutil.which(name):
            return found
    raise MissingError(
        "Playing ink source needs inkjs-compiler or inklecate on PATH: npm install -g inkjs"
    )


def compile_ink(work: Work) -> str:
    compiler = find_compiler()
    with tempfile.TemporaryDirectory(prefix="storylab-") as scratch:
        files = _copy_sources(work, Path(scratch))
        log = _run([compiler, "-o", "story.json", "part0.ink"], scratch)
        compiled = Path(scratch, "story.json")
        problems = [line for line in log.splitlines() if line.startswith("ERROR")]
        if compiled.exists() and not problems:
            return read_source(compiled).replace(_MASK, "INCLUDE")
        if not problems and not _compiles_anything(compiler, scratch):
            raise MissingError(f"{compiler} fails even on a line of prose. Install it again.")
    first = problems[0].removeprefix("ERROR: ") if problems else "the compiler crashed on it"
    first = _PLACE.sub(lambda match: _name(files, int(match[1])), first.replace(_MASK, "INCLUDE"))
    more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
    raise BrokenError(first[:300] + more)


def _name(files: list[Path], index: int) -> str:
    """The main file goes unnamed, because its name may tell a rater who wrote it."""
    return f"{files[index].name}, " if 0 < index < len(files) else ""


def _copy_sources(work: Work, scratch: Path) -> list[Path]:
    files = [work.files[0]]

    def redirect(match: re.Match[str]) -> str:
        if not match[1]:
            return _MASK
        if not (included := work.asset(match[1].strip())):
            line = match.string.count("\n", 0, match.start()) + 1
            raise BrokenError(
                f"{_name(files, index)}line {line}: INCLUDE {quote(Path(match[1].strip()).name)} "
                "names no ink file in the work's folder"
            )
        if included not in files:
            files.append(included)
        return f"INCLUDE part{files.index(included)}.ink"

    for index, file in enumerate(files):
        if len(files) > MAX_SOURCE_FILES:
            raise InputError(f"{files[0]}: includes over {MAX_SOURCE_FILES:,} files. Join some.")
        # A comment could split the word INCLUDE. Its line breaks stay, for the line numbers.
        text = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), read_source(file))
        (scratch / f"part{index}.ink").write_text(_INCLUDE.sub(redirect, text) + "\n", "utf-8")
    return files


def _compiles_anything(compiler: str, scratch: str) -> bool:
    Path(scratch, "probe.ink").write_text("Hello.\n", "utf-8")
    _run([compiler, "-o", "probe.json", "probe.ink"], scratch)
    return Path(scratch, "probe.json").exists()


def _run(command: list[str], scratch: str) -> str:
    with subprocess.Popen(
        command,
        cwd=scratch,
        env=bare_environment(scratch),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        guard = Guard(process.pid)
        try:
            with guard.step():
                return process.communicate()[0].decode(errors="replace")
        except BrokenError as error:
            raise BrokenError(f"the compiler was stopped, because {error}") from None
        finally:
            guard.kill()
