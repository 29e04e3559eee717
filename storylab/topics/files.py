"""A fitted model in one NumPy ``.npz`` file: its arrays, and the rest as JSON."""

import json
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from storylab import __version__
from storylab.datasets.vectors import CORPUS, is_gensim_name
from storylab.errors import InputError, quote
from storylab.topics.embedding import Lexicon
from storylab.topics.model import DictionaryTopicModel
from storylab.topics.network import Network

FORMAT = 1
MAX_BYTES = 8 << 30
_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, MemoryError, RecursionError)


def save_model(model: DictionaryTopicModel, path: Path) -> None:
    parameters = model.get_params()
    # A path means nothing on another machine, and the model has its own words' vectors.
    if not (is_gensim_name(model.vectors) or str(model.vectors) == CORPUS):
        parameters["vectors"] = None
    if model.stopwords is not None:
        parameters["stopwords"] = sorted(model.stopwords)
    arrays: dict[str, Any] = model.network_._asdict() | {"labels": model.labels_}
    about = {
        "format": FORMAT,
        "storylab": __version__,
        "parameters": parameters,
        "vectors_name": model.vectors_name_,
        "function_topics": model.function_topics_,
        "history": model.history_.to_dict("list"),
        "words": None if model.words_ is None else model.words_.to_dict("list"),
    }
    if model.lexicon_ is None:
        arrays["centre"] = model.centre_
    else:
        arrays["vectors"] = model.lexicon_.vectors
        about |= {"vocabulary": model.lexicon_.words.tolist(), "adapted": model.lexicon_.adapted}
    text = json.dumps(about, default=lambda number: number.item())
    try:
        with TemporaryDirectory(prefix=".storylab-", dir=path.parent) as scratch:
            finished = Path(scratch, "model.npz")
            np.savez(finished, about=np.frombuffer(text.encode(), np.uint8), **arrays)
            finished.replace(path)
    except OSError as error:
        raise InputError(f"{path}: the model cannot be saved there ({error.strerror}).") from None


def load_topic_model(path: str | Path) -> DictionaryTopicModel:
    """Read what ``DictionaryTopicModel.save`` wrote. It needs no word vectors."""
    path = Path(path).expanduser()
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("it unpacks to over 8 GiB")
        with np.load(path, allow_pickle=False) as arrays:
            return _restored(json.loads(arrays["about"].tobytes()), arrays)
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not readable as a saved topic model ({error}).") from None


def _restored(about: dict[str, Any], arrays: Any) -> DictionaryTopicModel:
    if about["format"] != FORMAT:
        raise ValueError(f"its format is {quote(about['format'])}; upgrade storylab")
    model = DictionaryTopicModel(**about["parameters"])
    model.network_ = Network(*(arrays[name] for name in Network._fields))
    model.labels_, model.centre_, model.lexicon_ = arrays["labels"], arrays.get("centre"), None
    if model.centre_ is None:
        words = pd.Index(about["vocabulary"], dtype="str")
        model.lexicon_ = Lexicon(words, arrays["vectors"], about["adapted"])
    model.vectors_name_, model.function_topics_ = about["vectors_name"], about["function_topics"]
    model.history_ = pd.DataFrame(about["history"])
    model.words_ = about["words"] and pd.DataFrame(about["words"]).astype({"word": "str"})
    return model
