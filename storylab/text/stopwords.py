"""English function words, by word class."""

from collections.abc import Iterable

from storylab.errors import InputError

_CLASSES = {
    "determiners": """
        a an the this that these those each every either neither some any no all both few
        many much more most less least several such other another
    """,
    "pronouns": """
        i me my mine myself you your yours yourself yourselves he him his himself she her hers
        herself it its itself we us our ours ourselves they them their theirs themselves
        who whom whose which what whoever whatever whichever none
        someone somebody something anyone anybody anything everyone everybody everything
        nobody nothing
    """,
    "prepositions": """
        about above across after against along amid among around as at before behind below
        beneath beside between beyond by despite down during except for from in inside into of
        off on onto out outside over since through throughout till to toward towards under
        until up upon with within without
    """,
    "conjunctions": """
        and or but nor so yet because although though if unless whether while whereas than
        when whenever where wherever why how
    """,
    "auxiliaries": """
        am is are was were be been being have has had having do does did
        can cannot could may might must shall should will would ought
    """,
    "particles": "not there here then too very also just only even",
    # The tokeniser splits at an apostrophe: "didn't" is "didn" and "t".
    "parts of contractions": """
        s t d m ll re ve ain aren couldn didn doesn don hadn hasn haven isn mustn shan shouldn
        wasn weren wouldn
    """,
}

FUNCTION_WORDS = frozenset(word for words in _CLASSES.values() for word in words.split())


def stopword_list(stopwords: Iterable[str] | None) -> list[str]:
    """The given words, checked, or else the function words."""
    if stopwords is None:
        return sorted(FUNCTION_WORDS)
    listed = isinstance(stopwords, Iterable) and not isinstance(stopwords, str)
    words = list(stopwords) if listed else []
    if not listed or not all(isinstance(word, str) for word in words):
        raise InputError('stopwords must be a collection of words, such as ["a", "the"].')
    return words
