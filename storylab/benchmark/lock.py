"""Two runs on one file would pay for every call twice."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from storylab.errors import InputError, missing_extra

# Long enough for someone who is only looking to let go.
_WAIT_SECONDS = 0.5


@contextmanager
def sole_runner(run: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if not _acquire(run, stack):
            raise InputError(f"{run} is being run already. Wait for that run to end.")
        owner = Path(f"{run}.pid")
        owner.write_text(str(os.getpid()))
        stack.callback(owner.unlink, missing_ok=True)
        yield


def running_process(run: Path) -> int | None:
    """The id of the process that is running this file, if one is."""
    with ExitStack() as stack:
        owner = Path(f"{run}.pid")
        return None if not owner.exists() or _acquire(run, stack) else int(owner.read_text() or 0)


def _acquire(run: Path, stack: ExitStack) -> bool:
    try:
        from filelock import FileLock, Timeout
    except ImportError:
        raise missing_extra("Running a benchmark", "benchmark") from None
    try:
        stack.enter_context(FileLock(f"{run}.lock", timeout=_WAIT_SECONDS))
    except Timeout:
        return False
    return True
