"""Reads Twee 3 and builds it into a page with a story format."""

import json
import re
from html import escape
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from storylab.errors import InputError, quote
from storylab.player.scene import BrokenError
from storylab.player.work import Work, read_bytes, read_source
from storylab.readers.folders import visible_files

_HEADER = re.compile(r"^::(.*)\n?", re.MULTILINE)
_NAME_AND_TAGS = re.compile(r"((?:\\.|[^\\\[{])*)(?:\[((?:\\.|[^\\\]])*)\])?\s*(\{.*)?")
_ESCAPED = re.compile(r"\\(.)")
_IFID = "00000000-0000-4000-8000-000000000000"
_WHERE = "Twine's are in public/story-formats of github.com/klembot/twinejs."


class Passage(NamedTuple):
    tags: list[str]
    text: str


class StoryFormat(NamedTuple):
    name: str
    version: str
    template: str


def read_format(source: str | PathLike[str] | None) -> StoryFormat:
    if source is None:
        raise InputError(
            "Twee needs a story format. Give its format.js as story_format or --story-format. "
            f"{_WHERE}"
        )
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such story format file. {_WHERE}")
    code = read_bytes(path).decode(errors="replace")

    # The file is JavaScript, and only these three strings of it are needed.
    def field(name: str) -> str:
        match = re.search(rf'[{{,]\s*"?{name}"?\s*:\s*(?=")', code)
        try:
            return json.JSONDecoder(strict=False).raw_decode(code, match.end())[0] if match else ""
        except ValueError:
            return ""

    if "{{STORY_DATA}}" not in (template := field("source")):
        raise InputError(f"{path}: is not the format.js of a Twine 2 story format. {_WHERE}")
    return StoryFormat(field("name"), field("version"), template)


def read_twee(work: Work) -> dict[str, Passage]:
    """As in Twine's compilers, the later of two passages with one name is kept."""
    passages: dict[str, Passage] = {}
    for file in work.files:
        place = f"{file.name}, " if len(work.files) > 1 else ""
        try:
            passages |= _passages(read_source(file))
        except BrokenError as error:
            raise BrokenError(f"{place}{error}") from None
    if not passages:
        raise BrokenError("it has no passage, which would start with a line such as ':: Start'")
    return passages


def _passages(text: str) -> dict[str, Passage]:
    passages = {}
    for header, body in zip(_HEADER.finditer(text), _HEADER.split(text)[2::2], strict=True):
        parts = _NAME_AND_TAGS.fullmatch(header[1].strip())
        if not parts or not parts[1].strip():
            line = text.count("\n", 0, header.start()) + 1
            raise BrokenError(f"line {line}: {quote(header[0].strip())} is not ':: Name [tags]'")
        name, tags = (_ESCAPED.sub(r"\1", part or "") for part in parts.group(1, 2))
        passages[name.strip()] = Passage(tags.split(), re.sub(r"(?m)^\\::", "::", body.rstrip()))
    return passages


def build_page(work: Work, story_format: StoryFormat) -> tuple[str, str]:
    """The page, and a note if the story was written for another format."""
    passages = read_twee(work)
    title = escape(passages.pop("StoryTitle", Passage([], "Untitled")).text.strip())
    data = _story_data(passages.pop("StoryData", Passage([], "{}")).text)
    scripts, styles = (
        _loose_files(work, suffix) + [passages.pop(n).text for n in _tagged(passages, tag)]
        for suffix, tag in [(".js", "script"), (".css", "stylesheet")]
    )
    if (start := data.get("start", "Start")) not in passages:
        raise BrokenError(f"there is no passage {quote(start)} to start from")
    elements = "".join(
        f'<tw-passagedata pid="{pid}" name="{escape(name)}" tags="{escape(" ".join(tags))}">'
        f"{escape(text)}</tw-passagedata>"
        for pid, (name, (tags, text)) in enumerate(passages.items(), start=1)
    )
    style, script = "\n".join(styles), "\n".join(scripts)
    story = (
        f'<tw-storydata name="{title}" startnode="{list(passages).index(start) + 1}" '
        f'ifid="{escape(data.get("ifid", _IFID))}" format="{escape(story_format.name)}" '
        f'format-version="{escape(story_format.version)}" options="" hidden>'
        f'<style role="stylesheet" id="twine-user-stylesheet" type="text/twine-css">{style}</style>'
        f'<script role="script" id="twine-user-script" type="text/twine-javascript">{script}'
        f"</script>{elements}</tw-storydata>"
    )
    page = story_format.template.replace("{{STORY_NAME}}", title).replace("{{STORY_DATA}}", story)
    wanted = data.get("format", story_format.name)
    if wanted.lower() == story_format.name.lower():
        return page, ""
    return page, f"written for {quote(wanted)}, but played with {quote(story_format.name)}"


def _story_data(text: str) -> dict[str, str]:
    """The specification has StoryData ignored where it is not JSON."""
    try:
        return {name: value for name, value in json.loads(text).items() if isinstance(value, str)}
    except (AttributeError, RecursionError, ValueError):
        return {}


def _tagged(passages: dict[str, Passage], tag: str) -> list[str]:
    return [name for name, passage in passages.items() if tag in passage.tags]


def _loose_files(work: Work, suffix: str) -> list[str]:
    """A folder's scripts and stylesheets belong to its story, as they do in Tweego."""
    names = visible_files(work.folder) if work.owns_folder else []
    wanted = (n for n in names if n.endswith(suffix) and "node_modules/" not in n)
    texts = (read_source(file) for name in wanted if (file := work.asset(name)))
    return [text for text in texts if "storyFormat(" not in text[:200]]
