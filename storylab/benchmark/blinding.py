"""Remove the names of models and their makers from a work's text and file names.

A name is replaced and nothing else is cut, so code still runs and prose keeps its shape.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from storylab.benchmark.families import FAMILIES, family_of

MASK = "REDACTED"

_DISTINCT = "|".join(family.distinct for family in FAMILIES.values() if family.distinct)
_COMMON = "|".join(family.common for family in FAMILIES.values() if family.common)
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_TIER = (
    r"(?:opus|sonnet|haiku|fable|pro|flash|ultra|nano|mini|lite|turbo|instruct|large|medium|small"
    r"|preview|latest|maverick|scout|chat|coder?|thinking|ai)"
)
_NUMBER = r"(?:[vrk]?\d{1,8}(?:\.\d{1,3})?[a-z]?)"
# After a space, only a capitalised tier or a number that no word follows is part of the name.
_SUFFIX = (
    rf"(?:[-_:](?:{_NUMBER}|{_TIER}){_END}| (?=(?-i:[A-Z])){_TIER}{_END}"
    rf"| (?:\d\.\d|\do|[vrk]\d(?:\.\d)?|\d{{1,3}}b){_END}| \d{_END}(?! (?-i:[a-z]))(?![.,:]\d))"
)
_NAME = rf"(?:{_DISTINCT}|{_COMMON}){_NUMBER}?{_SUFFIX}{{0,6}}"
_ARTIFICIAL = (
    r"(?:AI (?:assistant|model|system|language model)|(?:large )?language model|LLM|chatbot)"
)
_CREDITS = (
    r"(?:generated|created|written|made|composed|produced|developed|trained|built|powered"
    r"|designed|crafted|coded|(?:co-)?authored)"
)
_MAKERS = r"(?:(?-i:Anthropic|xAI)(?! principle)|openai|deepmind|@anthropic)"
_PRODUCTS = r"(?:claude|gemini|gemma|llama|grok|mistral)"
_OFFERS = (
    r"(?:(?:happy|glad|here) to (?:help|assist)[.!:]"
    r"|here(?:['’]s| is) (?:your|the|a) (?:story|game))"
)
_IN_SENTENCE = r"[^.!?\n\"“”]"
_FILE_TYPES = r"(?:html?|js|css|json|ink|twee|tw|txt|md|png|jpe?g|gif|webp|svg|mp[34]|wav|ogg|webm)"

_DATA_URI = re.compile(r"(data:[\w/+.-]{1,60};base64,)([A-Za-z0-9+/=]{40,})")
_MARKERS = re.compile(
    r"<[|｜][\w▁]{3,40}[|｜]>|\[/?INST\]|</?(?:start|end)_of_turn>|【[^】\n]{0,40}†[^】\n]{0,80}】"
    r"|:?contentReference\[oaicite:\d+\]\{index=\d+\}|\ue200[^\ue201]{0,200}\ue201"
    r"|[?&]utm_source=[\w.]++(?!&)|[\u200b\u2060\ufeff\U000e0000-\U000e001f]"
)
# In each pattern, the group "names" holds the names to mask.
_CONTEXTS = [
    # Claude 3.5, llama-3-70b, Gemini Pro, but not the knot bard_2 or the sum phi-0.5
    rf"{_START}(?P<names>(?:(?=(?-i:[A-Z]))(?:{_COMMON})(?=[- ]?\d\.\d| v\d)"
    rf"|(?:{_COMMON})(?= (?:\d )?(?=(?-i:[A-Z])){_TIER}{_END}"
    rf"|(?:-{_TIER})?(?:-?[\d.]{{1,4}}){{1,2}}[-:](?:{_TIER}|\d{{1,3}}b){_END}"
    rf"|-(?:opus|sonnet|haiku|fable){_END})|{_PRODUCTS}(?=-?[1-9]\.\d)"
    rf"|(?:gemini|mistral|o[134])(?=-(?:pro|flash|large|mini){_END})){_NUMBER}?{_SUFFIX}{{0,6}}"
    rf"|{_PRODUCTS}\.(?:ai|com|google\.com))",
    # Google's Gemini; Claude, un assistant créé par Anthropic
    rf"{_START}(?P<names>(?:{_MAKERS}|(?-i:Google|Meta|Microsoft))(?:['’]s)? (?=(?-i:[A-Z])){_NAME}"
    rf"|(?=(?-i:[A-Z])){_NAME}(?=(?: \((?:by )?| <\w{{1,20}}|,{_IN_SENTENCE}{{0,30}}"
    rf"\b(?:ass?ist[ae]n|mod[eè]l|(?-i:AI|IA|KI)\b){_IN_SENTENCE}{{0,40}}){_MAKERS})){_END}",
    # Outside quotation marks: I'm Claude, an AI. I'm Gemini. Here is your story
    rf"(?:^|(?<=[.!] ))(?:(?:hi|hello|sure)[,!] )?(?:I['’]m|I am|My name is) (?P<names>{_NAME})"
    rf"(?=, an AI[.,!]|[,.!][^\n\"“”]{{0,40}}{_OFFERS})",
    rf"(?:^|(?<=[.!] ))As (?P<names>{_NAME}), I (?:can['’]t|cannot|do not|don['’]t) "
    r"(?:assist|browse|create|generate|have access|write)\b",
    # I am Claude, an AI assistant; a language model called Gemini, trained by Google
    rf"{_START}(?P<names>{_NAME})(?:['’]s|,? an?|,? your|, the)(?: \w+,?){{0,3}} {_ARTIFICIAL}",
    rf"{_ARTIFICIAL}(?P<names>(?:,?(?: and)? (?:called|named|from|by|{_CREDITS} by)"
    rf" {_NAME}{_END}){{1,3}})",
    rf"(?:AI-generated|generated) (?:by|with|using) (?P<names>{_NAME}){_END}"
    r"(?! (?!(?:on|for|in|as|at|to|from|and|using)\b)(?-i:[a-z]))",
    rf"{_START}(?P<names>{_NAME}),?(?: an? AI)? {_CREDITS} by (?:{_DISTINCT}|google|meta){_END}",
    rf"{_CREDITS} by (?P<names>google|meta|microsoft|alibaba){_END}",
    # A credit that starts a line, a comment or an element
    rf"(?:^|<!--|//|/\*|>|\()[^\w\n]{{0,12}}"
    rf"(?:(?:(?:an?|this) (?:\w+ )?)?(?:story|game|code|text|music|art) (?:was )?)?"
    rf"(?:(?:{_CREDITS} )?by:?|{_CREDITS} (?:with|using)|©(?: \d{{4}})?) "
    rf"(?P<names>{_NAME}(?:(?:,| and| by| from|) \(?{_NAME}){{0,3}}){_END}(?! (?-i:[A-Z][a-z]))"
    rf"(?=[^\w\n]{{0,12}}(?:$|<|\)|\d|on |for |in ))",
    rf"(?:{_START}(?:author|creator|generator|model)[\"'*]{{0,2}} ?[:=][ \"'*]{{0,4}}"
    rf"|@author |name=[\"']?(?:author|generator)[\"']? content=[\"']|:: ?StoryAuthor\s{{1,5}})"
    rf"(?P<names>{_NAME}){_END}(?! (?-i:[A-Z][a-z]))",
]
_IN_CONTEXT = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in _CONTEXTS]
_ANY_NAME = re.compile(rf"{_START}{_NAME}{_END}", re.IGNORECASE)
_SIGNATURE = re.compile(rf"\n[^\w\n]{{0,6}}({_NAME})\W{{0,8}}\Z", re.IGNORECASE)
_MASKS = re.compile(rf"{MASK}(?:[-_ ]{MASK})+")


def blind(text: str, model: str = "", traces: Iterable[str] = ()) -> str:
    """Text without the names of models and their makers. A character called Claude stays.

    Args:
        model: the name of the work's own model, which is removed even if it is not a known one.
        traces: more names to remove wherever they stand.
    """
    patterns = _own_patterns(model, tuple(traces))
    # Encoded media are passed over: a name can occur in them by chance.
    pieces = _DATA_URI.split(text)
    family = family_of(model)
    pieces[::3] = [_blind(piece, patterns, family) for piece in pieces[::3]]
    return "".join(pieces)


def without_encoded_media(text: str) -> str:
    return _DATA_URI.sub(r"\1...", text)


def _blind(text: str, own: list[re.Pattern[str]], family: str) -> str:
    text = _MARKERS.sub("", text)
    if _ANY_NAME.search(text):
        for pattern in _IN_CONTEXT:
            text = pattern.sub(_mask_names, text)
        # A letter from a character is signed too, but then the story has named them before.
        signed = _SIGNATURE.search(text, max(0, len(text) - 100))
        is_own = signed and (family not in FAMILIES or family == family_of(signed[1]))
        if signed and is_own and text.casefold().count(signed[1].casefold()) == 1:
            text = text[: signed.start(1)] + MASK + text[signed.end(1) :]
    for pattern in own:
        text = pattern.sub(MASK, text)
    return _MASKS.sub(MASK, text)


def _mask_names(match: re.Match[str]) -> str:
    start, end = (place - match.start() for place in match.span("names"))
    masked = _ANY_NAME.sub(MASK, match["names"])
    return match[0][:start] + re.sub(rf"{MASK}\.[\w.]+", MASK, masked) + match[0][end:]


@lru_cache(maxsize=256)
def _own_patterns(model: str, traces: tuple[str, ...]) -> list[re.Pattern[str]]:
    """What is masked wherever it stands."""
    last = model.rpartition("/")[2]
    # A name such as "baseline" or "human" is an ordinary word.
    names = [*traces, *([model, last] if re.search(r"[^\W\d_].*[\d_-]", last) else [])]
    patterns = [rf"{_START}{re.escape(name)}{_END}" for name in sorted(names, key=len)[::-1]]
    patterns.append(rf"{_START}(?:{_DISTINCT}){_NUMBER}?{_SUFFIX}{{0,6}}{_END}")
    if (family := FAMILIES.get(family_of(model))) and family.common:
        # Grok-4, but not the passage claude-2 or the sum phi-1
        patterns.append(
            rf"{_START}(?=(?-i:[A-Z]))(?:{family.common})-\d{_END}(?![\w-]{{0,60}}\.{_FILE_TYPES}\b)"
        )
        # With no regard to context, so that a file and the code that names it change alike.
        patterns.append(
            rf"{_START}(?:{family.common})(?=(?:[-_\d][\w-]{{0,60}})?\.{_FILE_TYPES}\b)"
        )
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
