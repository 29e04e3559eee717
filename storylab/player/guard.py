"""Limits on the processes that run an untrusted work."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from storylab.player.scene import BrokenError

# Processor time, so that a busy machine is not taken for an endless loop.
STEP_SECONDS = 10.0
MAX_MEMORY_BYTES = 2 << 30
_LIBRARY_BYTES = 256 << 20
_CLOCK_FACTOR = 4
_POLL_SECONDS = 0.1
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "SYSTEMROOT", "LD_LIBRARY_PATH", "DOTNET_ROOT")


def bare_environment(home: str) -> dict[str, str]:
    """Enough to start a program, and none of the user's keys."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    return kept | {"HOME": home}


class Guard:
    """Kills a process and its children when one step takes too long or they grow too large."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._began: float | None = None
        self._breach = ""
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def step(self) -> Iterator[None]:
        """Whatever a kill makes the block raise, the caller learns why it was killed."""
        self._began = time.monotonic()
        try:
            yield
        except Exception:
            if not self._breach:
                raise
        finally:
            self._began = None
        if self._breach:
            raise BrokenError(self._breach)

    def kill(self) -> None:
        self._closed.set()
        # The parent is frozen and goes last: its end is the cue to delete what the others write.
        with suppress(psutil.Error):
            self._root.suspend()
        for process in reversed(self._family()):
            with suppress(psutil.Error):
                process.kill()

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._root, *self._root.children(recursive=True)]
        except psutil.Error:
            return []

    def _usage(self) -> tuple[float, int]:
        seconds, memory = 0.0, 0
        for process in self._family():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:2])
                sizes = process.memory_info()
                # Chromium's processes share their libraries, which would count many times.
                memory += sizes.rss - min(getattr(sizes, "shared", 0), _LIBRARY_BYTES)
        return seconds, memory

    def _watch(self) -> None:
        watched, before = None, 0.0
        while not self._closed.wait(_POLL_SECONDS):
            began, (seconds, memory) = self._began, self._usage()
            if began != watched:
                watched, before = began, seconds
            if memory > MAX_MEMORY_BYTES:
                self._breach = f"it took over {MAX_MEMORY_BYTES >> 20:,} MiB of memory"
            elif began and (
                seconds - before > STEP_SECONDS
                or time.monotonic() - began > STEP_SECONDS * _CLOCK_FACTOR
            ):
                self._breach = (
                    f"it ran for {STEP_SECONDS:g} s without a pause, as in an endless loop"
                )
            if self._breach:
                self.kill()
