"""Users' text stays text in LaTeX and Markdown."""

import re
import unicodedata

_LATEX = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # Braces keep these from being read as an argument of the row break before them.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\N{MINUS SIGN}": "$-$",
        "×": r"$\times$",
    }
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]")


def one_line(text: str) -> str:
    printable = (
        " " if unicodedata.category(character) == "Cc" else character for character in text
    )
    return " ".join("".join(printable).split())


def latex(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text)).translate(_LATEX)


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))
