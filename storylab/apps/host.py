"""Keep a study's models running in their own process, for as long as this one lives."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from storylab.apps.study import read_study
from storylab.store.database import results_file

_GRACE_SECONDS = 8


class Host:
    def __init__(self, config: str | Path) -> None:
        # Read once: a restart must not take up edits that the study's file knows nothing of.
        self.study, self.results = read_study(config), results_file(config)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep_running(self) -> None:
        # From the configuration's folder, its paths and any module beside it are found.
        command = [sys.executable, "-m", "storylab.apps.worker", str(self.results)]
        while True:
            with subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                cwd=self.results.parent,
                start_new_session=True,
            ) as worker:
                assert worker.stdin
                with suppress(BrokenPipeError):
                    worker.stdin.write(msgspec.json.encode(self.study) + b"\n")
                while not self._stopping.wait(0.5) and worker.poll() is None:
                    pass
                worker.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    worker.wait(_GRACE_SECONDS)
                worker.kill()
            if self._stopping.is_set():
                return
            print("storylab: a model hung or crashed, so all are started again.", file=sys.stderr)


_HOSTS: dict[Path, tuple[bytes, Host]] = {}


def keep_hosted(config: str | Path) -> None:
    """For a notebook: one host however many pages it shows, renewed if the file has changed."""
    path = Path(config).expanduser().resolve()
    content, host = _HOSTS.get(path, (None, None))
    if content != path.read_bytes():
        if host:
            host.close()
        _HOSTS[path] = path.read_bytes(), Host(path)
