"""Load from the Hugging Face hub or a folder. This imports without the extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from storylab.errors import InputError, missing_extra, quote


def load_tokenizer(model: str | Path) -> Any:
    """The tokenizer of a model on the Hugging Face hub or in a folder, for ``pack_entries``."""
    return pretrained("AutoTokenizer", model)


@contextmanager
def no_bars() -> Iterator[None]:
    """Hide the bars for reading and writing weights. The hub's bar for a download stays."""
    transformers = _transformers()
    earlier = transformers.logging.set_tqdm_hook(
        lambda make, args, options: make(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(earlier)


def pretrained(kind: str, source: str | Path, **options: Any) -> Any:
    try:
        with no_bars():
            return getattr(_transformers(), kind).from_pretrained(
                source, trust_remote_code=False, **options
            )
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The model {quote(source, 200)} cannot be loaded: {cause}") from None


def _transformers() -> Any:
    try:
        import transformers
    except ImportError:
        raise missing_extra("The GPT-2 generator", "generate") from None
    return transformers
