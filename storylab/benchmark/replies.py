"""Scores from a rater's reply. Where a reply can be read in two ways, it has no score."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from storylab.stats.scale import label_key

MAX_CHARACTERS = 200_000
_MOST_OBJECTS = 200
_SCORE_KEYS = {"score", "rating"}
_SUBJECT_KEYS = {"dimension", "criterion", "name"}
_REASON_KEYS = {"reason", "reasoning", "explanation"}

_VALUE = r"(?P<value>[-−]?\d{1,9}(?:\.\d{1,9}|,\d{1,2})?)(?!\d|[.,]\d)"
_OUT_OF = (
    r"(?:(?: (?:points?|stars?))?[*\] ]{0,4}(?:\(?(?:/|out of|of(?! \d+ [a-z])"
    r"|on an?(?= \d+[- ]point)|on a (?:scale (?:of|from) )?\d+ ?(?:to|-|–))"
    r"|\([01] ?(?:to|-|–)) ?(?P<top>\d+(?:\.\d+)?))?"
)
_HEDGE = (
    r"(?P<hedge>[a-z%+]| ?[½¼¾]| \d/\d|[-–]\d"
    r"|(?: ?(?:[-–]|to|or)|,? (?:or )?(?:maybe|perhaps)) ?\d+(?![\w-]| [a-z]))?"
)
# What follows a number that is one of several, or that holds only on a condition.
_UNSETTLED = re.compile(
    r" ?(?:→|[-=]?>) ?\d|, ?\d+,| ?\|[ *]{0,20}[\d./]{1,9}[ *]{0,20}\|| [-–] \d overall"
    r"| ?= ?[a-z].{0,40}\d ?=| \(.{1,20}\) (?:to|-|–) \d|[ ,(–—-]{1,3}(?:if|maybe|perhaps)\b"
    r"| (?:for|on) [\w ]{1,30}[,;]? (?:an? )?\d (?:for|on) ",
    re.IGNORECASE,
)
# A scale named apart from any score: "Out of 10, I give it a 4", but not "2 out of 3 endings".
_SCALE = re.compile(
    r"\b(?:scale (?:of|from) (?:[01] ?(?:to|-|–) ?)?|(?<!\d )out of |max(?:imum|\.)?:? )"
    r"(\d{1,3}|ten)\b(?! ?(?:to|-|–) ?\d| [a-z])|\b(\d{1,3}|ten)[- ]point scale",
    re.IGNORECASE,
)
_IN_GAME = re.compile(r"(?:high|player['’]s) \Z", re.IGNORECASE)
_POINT = re.compile(r"\d[.)][* ]+\S|1 ?[-–:] .{0,200}\n\W{0,4}2 ?[-–:] ")
_LEVELS = re.compile(r"1[.:)] .{0,200}[.;] 2[.:)] ")
# Atomic, or "4/10 overall" could be read as a 4 that something follows.
_NUMBER = f"(?P<number>(?>{_VALUE}{_OUT_OF}{_HEDGE}))"
_DRESS = r"[\s*_`\[\"]{0,8}"
_RANGE_NOTE = r"(?: ?\((?:\d+ ?(?:-|–|to) ?|out of )(?P<declared>\d+)\))?"
# A bare number after a label is a score unless a word follows, as in "Training: 3 lessons".
_ALONE = (
    r"(?(top)|(?(hedge)|"
    r"(?! (?!because|since|as |for |on |overall|points?\b|stars?\b)(?-i:[a-z]))))"
)
_GIVES = (
    r"\bI(?:['’]d| would| will| have)? (?:rated?|give|gave|given|scored?|award|assign)"
    r"(?: (?:it|this|the|that)(?: (?:story|work|text|piece|one))?)?(?: as)?(?: an?)?"
    r"(?: (?:score|rating) of)? [*\[]{0,4}"
)
_SINGLE = [
    rf"\b(?:score|rating){_RANGE_NOTE}[*_]{{0,2}} ?(?::|=|is\b){_DRESS}{_NUMBER}{_ALONE}",
    rf"\[\[{_NUMBER}\]\]",
    rf"\[RESULT\] ?{_NUMBER}",
    rf"{_GIVES}{_NUMBER}(?:(?= in )|{_ALONE})",
    rf"^[ *]{{0,4}}{_NUMBER}[*]{{0,2}}(?:\.? *$| [-–—] |—| (?-i:[A-Z])\w+ *$)",
]
_SINGLE_PATTERNS = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in _SINGLE]
_BARE = re.compile(rf"\s*{_NUMBER}(?: ?[-–—:(] ?(?!out of)[a-z]\D*|\.?\s*)", re.IGNORECASE)
_QUOTED = re.compile(
    r'(?<![\w:])(?<!: )"[^"\n]{0,400}\d[^"\n]{0,400}"|“[^”\n]{0,800}”|^ *>.*', re.M
)
_SUPPOSING = re.compile(r"\b(?:if|unless|otherwise|were it|had it)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?\n]")


class Reading(NamedTuple):
    outcome: str  # ok, unreadable or off-scale
    scores: dict[str, float]
    reason: str


def parse_score(reply: str, scale: tuple[float, float] = (1, 5)) -> float | None:
    """The one score that a judge's reply gives, or None if it is unreadable or off the scale."""
    return read_reply(reply, ["score"], scale).scores.get("score")


def read_reply(
    reply: str, dimensions: Sequence[str], scale: tuple[float, float], work: str = ""
) -> Reading:
    """Every dimension's score, or none. What the reply repeats of ``work`` is no score."""
    if len(reply) > MAX_CHARACTERS:
        return Reading("unreadable", {}, "")
    objects, prose = _split_json(reply)
    spaced_work = _spaced(work)
    is_copied = cache(lambda words: _spaced(words) in spaced_work)
    answers = [each for source, each in objects if not is_copied(source)]
    prose = _QUOTED.sub(" ", prose)
    tops = {(top or points).lower() for top, points in _SCALE.findall(prose)}
    names_other_scale = any(float(top.replace("ten", "10")) != scale[1] for top in tops)
    scores = {}
    for name in dimensions:
        names = {label_key(name + ending) for ending in ("", "_score", "_rating", " score")}
        names |= _SCORE_KEYS if len(dimensions) == 1 else set()
        found = [_from_json(value, scale) for each in answers for value in _values(each, names)]
        stated = _from_prose(prose, name, len(dimensions) == 1, scale, is_copied)
        found += [float("inf")] if stated and not found and names_other_scale else stated
        if len(set(found)) != 1 or found[0] is None:
            return Reading("unreadable", {}, "")
        scores[name] = found[0]
    if not all(scale[0] <= score <= scale[1] for score in scores.values()):
        return Reading("off-scale", {}, "")
    reasons = [text for each in answers for text in _values(each, _REASON_KEYS)]
    return Reading("ok", scores, " ".join(map(str, reasons)) or reply.strip())


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with its repeated keys, of which a dict would keep only the last."""


def _split_json(reply: str) -> tuple[list[tuple[str, _Pairs]], str]:
    """The JSON objects in a reply, each with its source, and the text around them."""
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False)
    objects, prose, done = [], [], 0
    for _, opening in zip(range(_MOST_OBJECTS), re.finditer(r'\{\s*"', reply), strict=False):
        if opening.start() >= done:
            try:
                content, end = decoder.raw_decode(reply, opening.start())
            except (ValueError, RecursionError):
                continue
            objects.append((reply[opening.start() : end], content))
            prose.append(reply[done : opening.start()])
            done = end
    return objects, "\n".join([*prose, reply[done:]])


def _values(pairs: _Pairs, names: set[str], depth: int = 3) -> Iterator[Any]:
    subjects = {label_key(str(value)) for key, value in pairs if label_key(key) in _SUBJECT_KEYS}
    if subjects & names:
        names = names | _SCORE_KEYS
    for key, value in pairs:
        if label_key(key) in names:
            yield from _values(value, _SCORE_KEYS, 0) if type(value) is _Pairs else [value]
        elif depth and label_key(key) not in _REASON_KEYS:
            # A list's entries are about different things, so each must name the dimension.
            entries, wanted = (
                (value, names - _SCORE_KEYS) if type(value) is list else ([value], names)
            )
            for entry in (entry for entry in entries if type(entry) is _Pairs):
                yield from _values(entry, wanted, depth - 1)


def _from_json(value: Any, scale: tuple[float, float]) -> float | None:
    match = _BARE.fullmatch(str(value))
    return _score(match, scale) if match else None


def _from_prose(
    prose: str,
    name: str,
    is_only: bool,
    scale: tuple[float, float],
    is_copied: Callable[[str], bool],
) -> list[float | None]:
    label = rf"(?<!\w-)\b{re.escape(name)}(?:[ _](?:score|rating))?{_RANGE_NOTE}"
    label += r"[*_]{0,2}(?P<key>[\"'])?[*_]{0,2} {0,20}"
    # Without a sign after the label, only a number with its scale counts: "Training (3/5)".
    sign = rf"(?:(?:[:：=|–—]|- |(?<=\w)>){_DRESS}|\(?(?=[\d.]{{1,4}} ?(?:/|out of )))"
    named = re.compile(rf"{label}{sign}{_NUMBER}{_ALONE}", re.IGNORECASE)
    found = []
    for pattern in [named, *(_SINGLE_PATTERNS if is_only else [])]:
        for match in pattern.finditer(prose):
            copied = pattern is named and is_copied(match[0])
            in_game = _IN_GAME.search(prose, max(0, match.start() - 9), match.start())
            if not (copied or in_game or _starts_list(match) or _is_supposed(match)):
                found.append(_score(match, scale))
    return found


def _starts_list(match: re.Match[str]) -> bool:
    """A numbered point under a label, or the first of the rubric's own levels."""
    point = _POINT if "\n" in match[0] else _LEVELS
    return bool(point.match(match.string, match.start("value")))


def _is_supposed(match: re.Match[str]) -> bool:
    """As in "I would give it a 5 if it were longer". A key of faulty JSON never is."""
    before = _SENTENCE_END.split(match.string[max(0, match.start() - 200) : match.start()])[-1]
    after = _SENTENCE_END.split(match.string[match.end() : match.end() + 200])[0]
    sentence = f"{before} {after}" if re.match(r"[Ii]\b", match[0]) else before
    return not match.groupdict().get("key") and bool(_SUPPOSING.search(sentence))


def _score(match: re.Match[str], scale: tuple[float, float]) -> float | None:
    """None for a range such as 3-4, and infinity for a score on another scale, such as 4/10."""
    if match["hedge"] or _UNSETTLED.match(match.string, match.end("number")):
        return None
    top = match["top"] or match.groupdict().get("declared")
    if top and float(top) != scale[1]:
        return float("inf")
    return float(match["value"].replace("−", "-").replace(",", "."))


def _spaced(text: str) -> str:
    return " ".join(text.split())
