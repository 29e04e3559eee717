"""Plays Twine stories and browser games: turns what the page reports into scenes."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import msgspec

from storylab.player.browser import SITE, Browser
from storylab.player.endings import announces_end, only_restarts
from storylab.player.hints import Hints, find_hints
from storylab.player.scene import (
    MAX_TEXT,
    WAIT,
    Action,
    BrokenError,
    Mechanics,
    Option,
    Scene,
    digest,
)
from storylab.player.twine_map import TwineMap, read_twine
from storylab.player.work import Work

_PAGE_SCRIPTS = ("clock", "hooks", "formats", "controls", "step")
_ADDRESS = re.compile(rf"(blob:)?https://play\d+\.{re.escape(SITE)}/?")
_MOST_REPEATS = 10
_MOST_PAGES = 10
_ENDING_TAGS = {"end", "ending", "the-end"}
# Harlowe keeps its state from the page, but not from the story's own scripts.
_HARLOWE_SCRIPT = re.compile(r'(<tw-storydata\s[^>]*format="Harlowe"[^>]*>)', re.IGNORECASE)
_HARLOWE_PROBE = (
    r'\1<script role="script" type="text/twine-javascript">'
    "try { window.storylabHarlowe = State } catch (error) {}</script>"
)


class _Control(msgspec.Struct):
    label: str
    is_choice: bool


class _Report(msgspec.Struct):
    route: list[str]
    lines: list[str]
    passed: list[str]  # lines that came and went
    options: list[_Control]
    variables: dict[str, str] | None
    errors: list[str]
    refused: list[str]
    picture: str
    is_leaving: bool


class WebEngine:
    patience = 300

    def __init__(self, chromium: str, work: Work, html: str, seed: int, note: str = "") -> None:
        self._twine = read_twine(html)
        self.mechanics = self._twine.mechanics if self._twine else Mechanics()
        self.is_exact = bool(self._twine and not self._twine.hides_state)
        self.note = note
        self._code = self._twine.code if self._twine else html
        self._hints = cache(self._read_hints)
        page = _HARLOWE_SCRIPT.sub(_HARLOWE_PROBE, html, count=1)
        self._browser = Browser(chromium, work, page, _page_script(seed, bool(self._twine)))
        self.refused = self._browser.refused

    def start(self) -> Scene:
        self._browser.open()
        self._done: Counter[str] = Counter()
        self._lines: list[str] = []
        self._opening: set[str] | None = None
        return self._scene(self._ask(None), None)

    def act(self, scene: Scene, action: Action) -> Scene:
        report = self._ask(action)
        option = scene.options[action] if isinstance(action, int) else Option(action, action)
        is_idle = option.label == WAIT and report.lines == self._lines
        # Words, keys and timing have more possibilities than were tried.
        self.is_exact &= is_idle or (option.is_choice and isinstance(action, int))
        if only_restarts([option.label]):
            self._done.clear()
        elif not is_idle and self._is_hidden(report, scene.passage):
            self._done[option.key] = min(self._done[option.key] + 1, _MOST_REPEATS)
            self.is_exact = False
        return self._scene(report, scene)

    def _is_hidden(self, report: _Report, passage: str) -> bool:
        """Whether a step may have changed state that is out of sight. It then stands in for it."""
        if not self._twine or (self._twine.has_logic and report.variables is None):
            return True
        return not self._twine.volatile.isdisjoint([passage, *report.route])

    def screenshot(self) -> bytes | None:
        return self._browser.screenshot()

    def close(self) -> None:
        self._browser.close()

    def _read_hints(self, scripts: frozenset[Path]) -> Hints:
        own = [path for path in sorted(scripts) if ".min." not in path.name and not self._twine]
        code = "\n".join([self._code, *(path.read_text("utf-8", "replace") for path in own)])
        return find_hints(code, is_twine=bool(self._twine))

    def _current_hints(self) -> Hints:
        return self._hints(frozenset(self._browser.scripts))

    def _ask(self, action: Action | None) -> _Report:
        errors: list[str] = []
        for _ in range(_MOST_PAGES):
            answer = self._browser.step(
                {"action": action, "hints": self._current_hints()._asdict()}
            )
            try:
                # JavaScript can split a character in two, which no file could hold.
                whole = json.dumps(json.loads(str(answer)), ensure_ascii=False)
                report = msgspec.json.decode(whole.encode(errors="replace"), type=_Report)
            except (msgspec.DecodeError, RecursionError, ValueError):
                raise BrokenError("the page could no longer be read") from None
            errors += report.errors
            for address in report.refused:
                self._browser.refuse(_ADDRESS.sub("", address)[:200])
            if not report.is_leaving:
                report.errors = [f"{name} is missing" for name in self._browser.missing] + errors
                self._browser.missing.clear()
                return report
            self._browser.await_next_page()
            action = None
        raise BrokenError("it loaded page after page without a pause")

    def _scene(self, report: _Report, before: Scene | None) -> Scene:
        labels = [control.label for control in report.options if control.is_choice]
        known = set(self._lines)
        fresh = [line for line in [*report.passed, *report.lines] if line not in known]
        prose = [line for line in fresh if line not in labels]
        twine = self._twine
        if twine:
            route = tuple(report.route) or (twine.identify(report.lines),)
            if not before or route != (before.passage,):
                prose = [line for line in report.lines if line not in labels]
        else:
            name = _masked(max(prose, key=len, default=""))[:60]
            route = (name or (before.passage if before else "(start)"),)
        if self._opening is None:
            self._opening = set(report.lines)
        self._lines = report.lines

        options = self._options(route[-1], report.options)
        errors = tuple(dict.fromkeys(_tidy(message) for message in report.errors))
        view = digest(report.lines, report.passed, report.picture, [o.label for o in options])
        screen = route[-1], report.lines, report.picture, options
        values = report.variables or {}
        if twine and twine.read is not None:
            values = {name: value for name, value in values.items() if name in twine.read}
        done = {f"did {key}": str(count) for key, count in self._done.items()}
        is_ending = (
            _ends_story(twine, route[-1], report, errors)
            if twine
            else self._ends_game(report, prose, errors, before)
        )
        return Scene(
            route=route,
            text="\n".join(prose)[:MAX_TEXT],
            options=options,
            state=digest(screen, values, done, is_ending),
            outcome=digest(screen, route, values) if twine else "",
            view=view,
            facts=frozenset((values | done).items()),
            errors=errors,
            ending=route[-1] if is_ending else "",
            has_canvas=bool(report.picture),
        )

    def _options(self, passage: str, controls: list[_Control]) -> tuple[Option, ...]:
        targets = self._twine.targets.get(passage, {}) if self._twine else {}
        seen: Counter[str] = Counter()
        options = []
        for control in controls:
            seen[name := _masked(control.label)] += 1
            key = f"{passage}|{name}|{seen[name]}"
            options.append(
                Option(control.label, key, targets.get(control.label, ""), control.is_choice)
            )
        return tuple(options)

    def _ends_game(
        self, report: _Report, prose: list[str], errors: tuple[str, ...], before: Scene | None
    ) -> bool:
        labels = [control.label for control in report.options if control.is_choice]
        if before is None:
            return not labels and bool(report.passed) and announces_end(report.lines, labels)
        if announces_end([line for line in prose if line not in (self._opening or ())], labels):
            return True
        # A game that has words for its end must show them. Others end by offering no way on.
        if errors or not prose or self._current_hints().announces_end:
            return False
        return only_restarts(labels) or not (report.options or report.picture)


def _ends_story(twine: TwineMap, passage: str, report: _Report, errors: tuple[str, ...]) -> bool:
    labels = [control.label for control in report.options if control.is_choice]
    tags = twine.passages[passage].tags if passage in twine.passages else []
    if _ENDING_TAGS.intersection(map(str.lower, tags)) or announces_end(report.lines, labels):
        return True
    if only_restarts(labels):
        return True
    # Otherwise it is a passage written with no way on, unlike one whose links are all locked.
    links = twine.mechanics.links
    is_last = not links.get(passage) and passage not in twine.menus.values()
    is_stuck_at_start = passage == twine.start and len(links) > len(twine.mechanics.helpers) + 1
    others = [c for c in report.options if c.label not in twine.menus and c.label != WAIT]
    has_text = any(
        not any(line in error or error in line for error in errors) for line in report.lines
    )
    return is_last and has_text and not others and not is_stuck_at_start


def _page_script(seed: int, is_twine: bool) -> str:
    folder = Path(__file__).with_name("page")
    parts = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _PAGE_SCRIPTS)
    return f'((SEED, IS_TWINE, NAME) => {{\n{parts}\n}})({seed}, {json.dumps(is_twine)}, "Alex");'


def _masked(text: str) -> str:
    return re.sub(r"\d+", "#", text)


def _tidy(message: str) -> str:
    return " ".join(_ADDRESS.sub("", message).split())[:300]
