"""A user's texts, in whatever container, as one Arrow column."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from storylab.errors import InputError, quote


def text_array(texts: object) -> pa.ChunkedArray:
    if isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.large_string())
    if isinstance(texts, pd.DataFrame | np.ndarray) and texts.shape[1:] == (1,):
        texts = np.asarray(texts)[:, 0]
    if isinstance(texts, str | bytes | dict | pd.DataFrame) or not isinstance(texts, Iterable):
        raise InputError(f"Expected a list or column of texts, not one {type(texts).__name__}.")
    column = texts if isinstance(texts, pd.Series) else pd.Series(list(texts), dtype=object)
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "pyarrow":
        array = pa.array(column.array).cast(pa.large_string())
    else:
        try:
            array = pa.array(column.to_numpy(object), pa.large_string(), from_pandas=True)
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(
                f"{_first_fault(column) or error}. Each must be a string or missing."
            ) from None
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _first_fault(column: pd.Series) -> str:
    place = "Text" if column.name is None else f"Column {quote(column.name)}, row"
    for label, value in column.dropna().items():
        if not isinstance(value, str) or value != value.encode(errors="replace").decode():
            return f"{place} {label}: {quote(value)} is not valid text"
    return ""
