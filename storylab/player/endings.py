"""The words by which a work says that it is over."""

import re
from collections.abc import Iterable, Sequence

# Capitalised, and neither a title such as "The End Begins" nor a goal such as "Reach The End".
THE_END = re.compile(
    r"(?<![Rr]each )(?<![Ff]ind )(?<![Ss]ee )(?<!until )\b(The End|THE END|The end(?=[.!]))\b"
    r"(?! +[^\W\d])"
)
_CLOSING_LINE = re.compile(
    r"(?i)\W*(the end|fin|game over|you (win|won|lose|lost)|thanks? (you )?for playing)\W*"
)
_AGAIN = re.compile(r"(?i)\W*((play|start|begin) (again|over)|restart|replay|new game)\b")


def announces_end(lines: Iterable[str], labels: Sequence[str]) -> bool:
    """A link that reads "The End" only leads there, so the options' labels do not count."""
    for line in lines:
        if THE_END.search(line) or _CLOSING_LINE.fullmatch(line):
            for label in labels:
                line = line.replace(label, "")
            if THE_END.search(line) or _CLOSING_LINE.fullmatch(line):
                return True
    return False


def only_restarts(labels: Sequence[str]) -> bool:
    return bool(labels) and all(map(_AGAIN.match, labels))
