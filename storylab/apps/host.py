"""Keep a study's models running in their own process, for as long as this one lives."""

import subprocess
import sys
import threading
from pathlib import Path


class Host:
    def __init__(self, config: str | Path) -> None:
        self.config = Path(config).expanduser().absolute()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _keep_running(self) -> None:
        # From the configuration's folder, its paths and any module beside it are found.
        command = [sys.executable, "-m", "storylab.apps.worker", str(self.config)]
        while not self._stopping.is_set():
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, cwd=self.config.parent, start_new_session=True
            ) as worker:
                while not self._stopping.wait(0.5) and worker.poll() is None:
                    pass


_HOSTS: dict[Path, tuple[bytes, Host]] = {}


def keep_hosted(config: str | Path) -> None:
    """For a notebook: one host however many pages it shows, renewed if the file has changed."""
    path = Path(config).expanduser().resolve()
    content, host = _HOSTS.get(path, (None, None))
    if content != path.read_bytes():
        if host:
            host.close()
        _HOSTS[path] = path.read_bytes(), Host(path)
