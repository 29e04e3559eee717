"""Scores from a rater's reply. Where a reply can be read in two ways, it has no score."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from storylab.stats.scale import label_key

MAX_CHARACTERS = 200_000
_MOST_OBJECTS = 200

_VALUE = r"(?P<value>[-−]?\d{1,9}(?:[.,]\d{1,9})?)(?!\d|[.,]\d)"
_OUT_OF = r"(?:[*\] ]{0,4}\(?(?:/|out of|of|on a scale (?:of|from) \d+ ?(?:to|-|–)) ?(?P<top>\d+))?"
_HEDGE = r"(?P<hedge>[a-z%+]|[-–]\d| ?(?:[-–]|to|or) ?\d+(?![\w-]| [a-z]))?"
_NUMBER = _VALUE + _OUT_OF + _HEDGE
_DRESS = r"[\s*_`\[\"]{0,8}"
_RANGE_NOTE = r"(?: ?\((?:\d+ ?(?:-|–|to) ?|out of )(?P<declared>\d+)\))?"
# A bare number after a label is a score unless a word follows, as in "Training: 3 lessons".
_ALONE = r"(?! (?!because|since|as |for |points?\b|stars?\b)(?-i:[a-z]))"
_GIVES = (
    r"\bI(?:['’]d| would| will| have)? (?:rated?|give|gave|given|scored?|award|assign)"
    r"(?: (?:it|this|the|that)(?: (?:story|work|text|piece|one))?)?(?: as)?(?: an?)?"
    r"(?: (?:score|rating) of)? [*\[]{0,4}"
)
_SINGLE = [
    rf"\b(?:score|rating){_RANGE_NOTE}[*_]{{0,2}} ?(?::|=|is\b){_DRESS}{_NUMBER}{_ALONE}",
    rf"\[\[{_NUMBER}\]\]",
    rf"{_GIVES}{_NUMBER}(?! (?!because|since|as |for |on |in |points?\b|stars?\b)(?-i:[a-z]))",
    rf"^[ *]{{0,4}}{_NUMBER}[*]{{0,2}}(?:\.? *$| [-–—] |—| (?-i:[A-Z])\w+ *$)",
]
_SINGLE_PATTERNS = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in _SINGLE]
_BARE = re.compile(rf"\s*{_NUMBER}\.?\s*", re.IGNORECASE)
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
    answers = [each for source, each in objects if " ".join(source.split()) not in _spaced(work)]
    prose = _QUOTED.sub(" ", prose)
    scores = {}
    for name in dimensions:
        names = {label_key(name), *(("score", "rating") if len(dimensions) == 1 else ())}
        found = [_from_json(value, scale) for each in answers for value in _values(each, names)]
        found += _from_prose(prose, name, len(dimensions) == 1, scale, work)
        if len(set(found)) != 1 or found[0] is None:
            return Reading("unreadable", {}, "")
        scores[name] = found[0]
    if not all(scale[0] <= score <= scale[1] for score in scores.values()):
        return Reading("off-scale", {}, "")
    reasons = [text for each in answers for text in _values(each, {"reason"})]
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
    for key, value in pairs:
        if label_key(key) in names:
            yield from _values(value, {"score", "rating"}, 0) if type(value) is _Pairs else [value]
        elif type(value) is _Pairs and depth:
            yield from _values(value, names, depth - 1)


def _from_json(value: Any, scale: tuple[float, float]) -> float | None:
    match = _BARE.fullmatch(str(value))
    return _score(match, scale) if match else None


def _from_prose(
    prose: str, name: str, is_only: bool, scale: tuple[float, float], work: str
) -> list[float | None]:
    label = rf"\b{re.escape(name)}(?: (?:score|rating))?{_RANGE_NOTE}[*_\"']{{0,2}} ?"
    named = re.compile(rf"{label}(?:[:=|–—]|- ){_DRESS}{_NUMBER}{_ALONE}", re.IGNORECASE)
    found = []
    for pattern in [named, *(_SINGLE_PATTERNS if is_only else [])]:
        for match in pattern.finditer(prose):
            before = _SENTENCE_END.split(prose[max(0, match.start() - 200) : match.start()])[-1]
            after = _SENTENCE_END.split(prose[match.end() : match.end() + 200])[0]
            # "I would give it a 5 if it were longer" gives no 5.
            supposed = match[0][0] in "Ii" and pattern is not named and _SUPPOSING.search(after)
            copied = pattern is named and match[0] in work
            if not (_SUPPOSING.search(before) or supposed or copied):
                found.append(_score(match, scale))
    return found


def _score(match: re.Match[str], scale: tuple[float, float]) -> float | None:
    """None for a range such as 3-4, and infinity for a score on another scale, such as 4/10."""
    if match["hedge"]:
        return None
    top = match["top"] or match.groupdict().get("declared")
    if top and float(top) != scale[1]:
        return float("inf")
    return float(match["value"].replace("−", "-").replace(",", "."))


def _spaced(text: str) -> str:
    return " ".join(text.split())
