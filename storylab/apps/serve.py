"""Serve one page through Voilà, behind a token."""

import ctypes
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from storylab.apps import require_extra
from storylab.apps.host import Host
from storylab.apps.links import OWNER, Links
from storylab.errors import InputError, check_choice
from storylab.store.database import results_file
from storylab.store.studies import StudyStore

PORTS = {"studio": 8866, "dashboard": 8867, "benchmark": 8868}
_KERNEL = _TEMPLATE = "storylab-page"
_PARENT_DEATH_SIGNAL = 1


def serve(
    page: str,
    config: str | Path,
    port: int | None = None,
    host: str = "127.0.0.1",
    raters: Sequence[str] = (),
) -> None:
    """Print the private links, and serve until interrupted. The links outlast a restart."""
    check_choice("page", page, PORTS)
    require_extra()
    if raters and page != "benchmark":
        raise InputError(
            "Only the benchmark page has raters. A study names its writers in its file."
        )
    config, port = Path(config).expanduser().absolute(), port or PORTS[page]
    # First, so that a second command changes nothing under a study that is being served.
    _check_free(host, port)
    results, people = _prepare(page, config, raters)
    links = Links(results, page)
    shown = socket.getfqdn() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    for person in people:
        print(f"{person or 'you'}\thttp://{shown}:{port}/?{links.query(person)}", flush=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="storylab-")))
        if page == "studio":
            stack.enter_context(closing(Host(config)))
        notebook = _write_files(folder, page, config, people, _settings(links.token, host, port))
        command = [sys.executable, "-m", "storylab.apps.serve", str(notebook)]
        paths = {name: str(folder) for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_DIR")}
        server = stack.enter_context(subprocess.Popen(command, cwd=folder, env=os.environ | paths))
        stack.callback(server.terminate)
        if server.wait():
            raise OSError(f"Voilà stopped with the status {server.returncode}.")


def page_for_visitor(served: str) -> Any:
    """What Voilà's kernel shows. The visitor's link decides who they are."""
    from storylab import apps
    from storylab.apps.widgets import framed, notice

    page, config, people = json.loads(Path(served).read_text("utf-8"))
    results = results_file(config)
    person = Links(results, page).person(os.environ.get("QUERY_STRING", ""))
    if person is None or person not in people:
        refusal = "This link is not valid. Ask whoever runs the study for yours."
        return framed(notice(refusal, "error"))
    if page == "studio":
        from storylab.apps.studio_page import Studio

        return Studio(StudyStore(results), person)
    return apps.dashboard(results) if page == "dashboard" else apps.benchmark(config, person)


def _prepare(page: str, config: Path, raters: Sequence[str]) -> tuple[Path, list[str]]:
    """The results' file, and who gets a link."""
    if page == "studio":
        from storylab.apps.study import open_study

        store = open_study(config)
        return store.path, store.settings()["writers"]
    if page == "dashboard":
        return StudyStore(results_file(config)).path, [OWNER]
    from storylab.benchmark.runner import open_run

    if not all(rater.strip() for rater in raters):
        raise InputError("A rater needs a name.")
    return open_run(config, None)[1].path, [OWNER, *raters]


def _check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port."
        ) from None


def _settings(token: str, host: str, port: int) -> dict[str, Any]:
    """In a file, because a command line would show the token to the machine's other users."""
    return {
        "Voila": {"token": token, "ip": host, "port": port, "port_retries": 0}
        | {"open_browser": False, "log_level": "ERROR"},
        "VoilaConfiguration": {"file_allowlist": [], "template": _TEMPLATE}
        | {"allow_template_override": "NO"},
        # A new kernel would answer the page, but save nothing.
        "KernelManager": {"autorestart": False},
        # A page that was closed without a goodbye gives its kernel back.
        "MappingKernelManager": {"cull_idle_timeout": 600, "cull_interval": 120},
    }


def _write_files(
    folder: Path, page: str, config: Path, people: list[str], settings: dict[str, Any]
) -> Path:
    import nbformat

    (folder / "voila.json").write_text(json.dumps(settings), "utf-8")
    (served := folder / "served.json").write_text(json.dumps([page, str(config), people]), "utf-8")
    (template := folder / "voila" / "templates" / _TEMPLATE).mkdir(parents=True)
    (template / "conf.json").write_text(json.dumps({"base_template": "lab"}), "utf-8")
    shutil.copyfile(Path(__file__).with_name("served.html.j2"), template / "index.html.j2")
    # A user's own "python3" kernel may belong to an environment without this storylab.
    (kernel := folder / "kernels" / _KERNEL).mkdir(parents=True)
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    named = {"display_name": _KERNEL, "language": "python"}
    argv = [*launch, "--log-level=ERROR", "--HistoryManager.enabled=False"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": argv, **named}), "utf-8")
    source = f"from storylab.apps import serve\nserve.page_for_visitor({str(served)!r})"
    metadata = {"kernelspec": {"name": _KERNEL, **named}, "title": f"storylab {page}"}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source)], metadata=metadata
    )
    nbformat.write(notebook, folder / f"{page}.ipynb")
    return folder / f"{page}.ipynb"


if __name__ == "__main__":
    from voila.app import main

    if sys.platform == "linux":
        # If the command is killed, its server must not keep the port.
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGTERM)
    # Tornado misreads Jupyter's ping timeout and warns. The lower one it asks for cuts pages off.
    logging.getLogger("tornado.general").setLevel(logging.ERROR)
    main()
