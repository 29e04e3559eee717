"""Run bounded pieces of work through joblib."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, TypeVar

import numpy as np

Piece = TypeVar("Piece")
Result = TypeVar("Result")

QUIET_SECONDS = 2
_LARGEST_KEPT_BLOCK = 30 << 20


def map_chunks(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    description: str,
    workers: Literal["threads", "processes", "one"] = "threads",
) -> Iterator[Result]:
    """Yield ``work(piece)`` for each piece, in order, with a progress bar if it takes long.

    It runs on every core, unless ``joblib.parallel_config`` says otherwise. Work that holds the
    GIL needs processes or, if sending it would take as long as doing it, just one worker.
    """
    if len(pieces) <= 1:
        # Importing joblib would take longer than a small job does.
        yield from map(work, pieces)
        return

    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend
    from tqdm import tqdm

    keep_freed_memory()
    prefer = "processes" if workers == "processes" else "threads"
    _, configured_jobs = get_active_backend()
    in_threads = getattr(get_active_backend(prefer=prefer)[0], "uses_threads", False)
    n_jobs = 1 if in_threads and workers == "one" else configured_jobs or -1
    parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    # The Dask backend hashes the function and hangs if it cannot; a partial always hashes.
    task = delayed(partial(work))
    results = parallel(task(piece) for piece in pieces)
    yield from tqdm(results, desc=description, total=len(pieces), delay=QUIET_SECONDS, leave=False)


def keep_freed_memory() -> None:
    """Freeing one large block makes glibc keep freed memory for reuse.

    Without it, scratch arrays of a few megabytes go back to the system after every use, and a
    third of the time is spent on getting them again.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)
