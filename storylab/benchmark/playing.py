"""Hand a playable work to the automatic player, blinded, and keep what it found."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from markdown_it import MarkdownIt

from storylab.benchmark.config import PLAYABLE, Config, Task
from storylab.errors import InputError, MissingError, listing
from storylab.player.work import KINDS
from storylab.store.runs import Row, RunStore

TEXT_SUFFIXES = (
    *(".html", ".htm", ".js", ".mjs", ".css", ".json", ".svg"),
    *(".ink", ".twee", ".tw", ".txt", ".md"),
)
_LABELS = {"ink": "ink", "twee": "tw", "html": "htm"}
_MOST_SCREENSHOTS = 6


def why_unplayable(config: Config, task: Task) -> str:
    """What this machine lacks to play the task's works, if anything."""
    from storylab.player.playtest import check_ready

    if task.medium == "twee" and not config.player.story_format:
        return "Twee needs a story format: set player.story_format to its format.js."
    try:
        check_ready(Path(PLAYABLE[task.medium]).suffix, config.player.story_format)
    except (MissingError, InputError) as error:
        return str(error)
    return ""


def story_format_name(config: Config) -> str:
    """Such as "Harlowe 3.3.9", for the task's prompt."""
    if not config.player.story_format:
        return ""
    from storylab.player.twee import read_format

    found = read_format(Path(config.player.story_format))
    return f"{found.name} {found.version}".strip()


def source_of(answer: str, medium: str) -> str:
    """The longest code block in the medium's language, else with no language, else of all."""
    blocks = [token for token in MarkdownIt().parse(answer) if token.type == "fence"]
    if not blocks:
        return answer
    labelled = [each for each in blocks if each.info.strip().lower().startswith(_LABELS[medium])]
    bare = [each for each in blocks if not each.info.strip()]
    longest = max((each.content for each in labelled or bare or blocks), key=len)
    # Markdown sees no closing fence at the end of a line of code.
    return re.sub(r"```\s*\Z", "", longest)


def is_library(name: str) -> bool:
    """Other people's code, which raters need not read and blinding could only break."""
    return ".min." in name or "node_modules/" in name


def main_file(files: Mapping[str, bytes], medium: str) -> str:
    """The file that starts a folder's work. Empty for Twee, whose files all count."""
    kinds = {name: KINDS.get(PurePosixPath(name).suffix.lower()) for name in files}
    if medium == "twee" and ".twee" in kinds.values():
        return ""
    wanted = [".ink", ".json"] if medium == "ink" else [".html"]
    suffix = next((each for each in wanted if each in kinds.values()), wanted[0])
    names = [name for name, kind in kinds.items() if kind == suffix]
    included = {
        PurePosixPath(path.decode(errors="replace").strip()).name
        for name in names
        for path in re.findall(rb"(?m)^[ \t]*INCLUDE (.+)", files[name])
    }
    ranks = {
        name: (path.name in included, len(path.parts), path.name != "index.html")
        for name, path in zip(names, map(PurePosixPath, names), strict=True)
    }
    best = min(ranks.values(), default=None)
    if len(firsts := [name for name in names if ranks[name] == best]) != 1:
        cure = "Include the others from one" if medium == "ink" else "Name one index.html"
        raise InputError(
            f"any of {listing(firsts)} could start the work. {cure}."
            if firsts
            else f"the folder holds no {Path(PLAYABLE[medium]).suffix} file to play."
        )
    return firsts[0]


def play_work(
    store: RunStore,
    config: Config,
    work: Mapping[str, Any],
    blind: Callable[[str], str],
    vision: Callable[[str, bytes], str] | None,
) -> tuple[Row, list[Row]]:
    """The playtest and its screenshots. A blinded copy is played, so that none shows a name."""
    from storylab.player.playtest import playtest

    task = config.task(work["task"])
    files = {file["name"]: file["content"] for file in store.files(work["id"], "source")}
    files = files or {PLAYABLE[task.medium]: source_of(work["answers"][-1], task.medium).encode()}
    main = main_file(files, task.medium)
    if Path(main).suffix.lower() in (".html", ".htm"):
        # Only under this name may a page load every file of its folder.
        files[index := PurePosixPath(main).with_name("index.html").as_posix()] = files[main]
        main = index
    limits = {name: getattr(config.player, name) for name in ("max_steps", "max_seconds")}
    with tempfile.TemporaryDirectory(prefix="storylab-") as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        for name, content in files.items():
            path = folder / blind(name)
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{store.path}: a work's file lies outside its folder.")
            if path.suffix.lower() in TEXT_SUFFIXES and not is_library(name):
                content = blind(content.decode(errors="replace")).encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        start = folder / blind(main)
        for asset in task.assets:
            if not (beside := (start.parent if main else folder) / Path(asset).name).exists():
                shutil.copyfile(asset, beside)
        played = playtest(
            start,
            story_format=config.player.story_format,
            vision=vision,
            **{name: limit for name, limit in limits.items() if limit},
        )
        shots = (
            played.screenshots[: _MOST_SCREENSHOTS - 1]
            + played.screenshots[_MOST_SCREENSHOTS - 1 :][-1:]
        )
        screenshots: list[Row] = [
            {
                "role": "screenshot",
                "name": f"{n}.png",
                "type": "image/png",
                "content": p.read_bytes(),
            }
            for n, p in enumerate(shots, start=1)
        ]
    frames = ("errors", "passages", "choices")
    findings = {name: json.loads(getattr(played, name).to_json(orient="split")) for name in frames}
    findings |= {"structure": json.loads(played.structure.to_json()), "summary": played.summary()}
    row = {"work": work["id"], "verdict": played.verdict, "reason": played.reason}
    row |= {"transcript": played.transcript, "findings": findings}
    return row, screenshots


def authored_part(source: str) -> str:
    """A published Twine story without its engine, which is no part of the work."""
    start, end = source.find("<tw-storydata "), source.rfind("</tw-storydata>")
    if not 0 <= start < end:
        return source
    start = source.rfind("<tw-storydata ", 0, end)
    return re.sub(r' creator(?:-version)?="[^"]*"', "", source[start:end]) + "</tw-storydata>"
