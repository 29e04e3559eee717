"""Reads the mechanics of a Twine story: links, inclusions and variables, in any story format."""

import re
from dataclasses import dataclass

import networkx as nx
from bs4 import BeautifulSoup

from storylab.player.scene import Mechanics
from storylab.player.twee import Passage

_LINK = re.compile(r"\[\[(?!\[)([^\]\n]{1,500})\](?:\[[^\]\n]{0,500}\])?\]")
_QUOTED = re.compile(r"""(?="([^"\n]{1,200})"|'([^'\n]{1,200})')""")
_JUMP = re.compile(
    r"(?i)(?:\((?:[\w-]*go-?to|redirect):|\b(?:play|show|go)\()[^)\n]{0,500}"
    r"|<<(?:goto|link|button|click|choice|actions|return|back)\b[^>\n]{0,500}"
    r"|data-passage=[^>\n]{0,500}|\{[\w ]{0,20}link to:[^}\n]{0,500}"
)
_INCLUSION = re.compile(
    r"(?i)(?:\(display:|<<(?:include|display)\b|\bpassage(?: named)?:|\b(?:render\w*|Story\.get)\()"
    r"[^)>}\n]{0,500}"
)
_VARIABLE = re.compile(r"(?:\$|\b(?:s|state|variables)\.)([A-Za-z_]\w*)")
_ASSIGNED = re.compile(r"\s*(?:to\b|=(?!=))")
_COMPUTED_NAMES = re.compile(r"""["'`]\s*\+|\+\s*["'`]|\$\{|\(passages:|storylet|Story\.\w+\(""")
_SPECIAL_NAMES = re.compile(
    r"Story(Init|Title|Subtitle|Author|Banner|Caption|Menu|Share|Interface|DisplayTitle|Settings)"
    r"|Passage(Ready|Done|Header|Footer)"
)
_SPECIAL_TAGS = re.compile(
    r"(debug-)?(startup|header|footer)|init|widget|script|stylesheet|Twine\.\w+"
)
# Signs of state that the format's variables do not hold.
_HIDDEN_STATE = re.compile(
    r"(?i)\((history|visited|random|either|shuffled|[\w-]*undo):|\b(random\w*|either|shuffle|pluck"
    r"|\w*visited\w*|previous|turns)\s*\(|\b(visits?|turns?)\s*(is\b|[<>%=])|<<(back|return|script)"
    r"|\brandom\.\w|\btrail[.\[]|passage\.visits|story\.history|<script|\bsetup\.|set:? _\w"
)
_LOGIC = re.compile(r"\$\w|<<|<%|\([\w-]+:|\{")


@dataclass(frozen=True)
class TwineMap:
    passages: dict[str, Passage]
    start: str
    mechanics: Mechanics
    targets: dict[str, dict[str, str]]  # for each passage, where each link's label leads
    menus: dict[str, str]  # the same for links in headers, footers and sidebars
    read: set[str] | None  # the variables read anywhere; None where the syntax does not show it
    code: str
    has_logic: bool
    hides_state: bool
    volatile: set[str]  # passages whose code uses, or is named by, state beyond the variables

    def identify(self, lines: list[str]) -> str:
        """For a format that does not say where it is: the passage most like the screen."""
        shown = _words(" ".join(lines))

        def likeness(name: str) -> float:
            written = _words(_LINK.sub(lambda m: _split(m[1])[0], self.passages[name].text))
            return len(shown & written) / (len(shown | written) or 1)

        names = (name for name in self.passages if name not in self.mechanics.helpers)
        return max(names, key=likeness, default="(start)")


def read_twine(html: str) -> TwineMap | None:
    """None if the page is not a published Twine 2 story."""
    found = re.search(r"<tw-storydata\s+[\w-]+=", html)
    end = html.find("</tw-storydata>", found.start()) if found else -1
    if not found or end < 0:
        return None
    story = BeautifulSoup(html[found.start() : end], "html.parser")
    elements = story.find_all("tw-passagedata")
    passages = {
        str(e.get("name")): Passage(str(e.get("tags", "")).split(), e.text) for e in elements
    }
    data = story.find_all("tw-storydata")[0]
    starts = [str(e.get("name")) for e in elements if e.get("pid") == data.get("startnode")]
    script = "\n".join(element.text for element in story.find_all("script"))
    return _mapped(passages, starts, script, str(data.get("format")).lower())


def _mapped(passages: dict[str, Passage], starts: list[str], script: str, form: str) -> TwineMap:
    texts = {name: passage.text for name, passage in passages.items()}
    code = "\n".join([script, *texts.values()])
    special = {
        name
        for name, passage in passages.items()
        if _SPECIAL_NAMES.fullmatch(name) or any(map(_SPECIAL_TAGS.fullmatch, passage.tags))
    }

    def named(fragments: list[str]) -> list[str]:
        quoted = (a or b for fragment in fragments for a, b in _QUOTED.findall(fragment))
        return [name for name in quoted if name in passages]

    inclusions = nx.DiGraph({name: named(_INCLUSION.findall(text)) for name, text in texts.items()})
    targets, links, reads, volatile = {}, {}, {}, set()
    for name in passages:
        whole = "\n".join(texts[n] for n in [name, *sorted(nx.descendants(inclusions, name))])
        pairs = [_split(link) for link in _LINK.findall(whole)]
        targets[name] = dict(pairs)
        links[name] = list(dict.fromkeys([t for _, t in pairs] + named(_JUMP.findall(whole))))
        reads[name] = _variables_read(whole)
        if _HIDDEN_STATE.search(whole):
            volatile |= {name, *named([whole])}

    # Any mention of a passage's name might become a link, so only the unmentioned are cut off.
    mentions = nx.DiGraph({name: links[name] + named([text]) for name, text in texts.items()})
    roots = [*starts, *special, *named([script])]
    mentioned = {name for layer in nx.bfs_layers(mentions, list(set(roots))) for name in layer}
    cut_off = set() if _COMPUTED_NAMES.search(code) else passages.keys() - mentioned
    linked = set(starts).union(*links.values())
    helpers = (special | {name for _, name in inclusions.edges}) - linked
    return TwineMap(
        passages,
        "".join(starts[:1]),
        Mechanics(links, reads, frozenset(cut_off), frozenset(helpers)),
        targets,
        menus={label: t for name in sorted(special) for label, t in targets[name].items()},
        read=_variables_read(code) if form in ("harlowe", "sugarcube") else None,
        code=code,
        has_logic=bool(_LOGIC.search(code)),
        hides_state=bool(script.strip() or volatile),
        volatile=volatile,
    )


def _split(link: str) -> tuple[str, str]:
    """A link's label and target."""
    if "->" in link:
        label, target = link.rsplit("->", 1)
    elif "<-" in link:
        target, label = link.split("<-", 1)
    else:
        label, _, target = link.partition("|")
    return label.strip(), (target or label).strip()


def _variables_read(text: str) -> set[str]:
    return {m[1] for m in _VARIABLE.finditer(text) if not _ASSIGNED.match(text, m.end())}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
