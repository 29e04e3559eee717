"""The errors that storylab raises on purpose, and the wording they share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path


class InputError(ValueError):
    """A file or argument cannot be used. The message names the place and the cure."""


class DownloadError(OSError):
    """An open dataset did not arrive whole."""


class MissingError(ImportError):
    """An extra, a language model or word vectors are absent. The message gives the command."""


class NotebookError(RuntimeError):
    """A notebook failed for a reason other than its input."""


def quote(value: object, width: int = 60) -> str:
    """Quote a user's value, cut short so that a message never prints a whole story."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listing(values: Iterable[object], most: int = 20) -> str:
    """Quote the first few values, separated by commas."""
    values = list(values)
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(quote(value) for value in values[:most]) + more


def check_choice(argument: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in list(choices):
        raise InputError(f"Unknown {argument} {quote(value)}. Choose from {listing(choices)}.")


def check_whole(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        most = "up" if high >= 2**63 else f"to {high:,}"
        raise InputError(f"{name} must be a whole number from {low} {most}, not {quote(value)}.")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a file and line before an error from code that does not know them."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def missing_extra(feature: str, extra: str) -> MissingError:
    """storylab is not on PyPI, so the command names the project's folder."""
    project = Path(__file__).parent.parent
    folder = project if (project / "pyproject.toml").is_file() else "PATH/TO/storylab"
    return MissingError(f'{feature} needs the {extra} extra: pip install -e "{folder}[{extra}]"')
