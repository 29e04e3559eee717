"""A Chromium that can reach nothing but the work's own files."""

import base64
import mimetypes
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Error, Page, Route, ViewportSize, sync_playwright

from storylab.errors import MissingError
from storylab.player.guard import Guard, bare_environment
from storylab.player.scene import SCREEN, BrokenError
from storylab.player.work import Work

T = TypeVar("T")
SITE = "story.invalid"
_MAX_REFUSED = 100
_MAX_REDIRECTS = 10
# Requests are answered or refused before they reach the network. These flags stop what goes round
# that: no name or address resolves, and so neither does the proxy that everything must use.
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:9",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--autoplay-policy=no-user-gesture-required",
]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "sandbox allow-scripts allow-same-origin allow-forms allow-pointer-lock",
    "X-DNS-Prefetch-Control": "off",
}


class Browser:
    """Playwright runs in a thread of its own, apart from any event loop of the caller's."""

    def __init__(self, program: str, work: Work, html: str, script: str) -> None:
        self.refused: list[str] = []
        self.missing: list[str] = []  # the work's own scripts that are not there
        self.scripts: set[Path] = set()  # pages and scripts loaded since the last opening
        self._program, self._work, self._html, self._script = program, work, html.encode(), script
        self._thread = ThreadPoolExecutor(1, "storylab-browser")
        self._stack = ExitStack()
        self._guard: Guard | None = None
        self._plays = 0

    def open(self) -> None:
        """Load the work at an address never used before, so that it finds no saved game."""
        self._plays += 1
        self.scripts.clear()
        self.missing.clear()
        if not self._guard:
            self._thread.submit(self._launch).result()
        self._guarded(self._load)

    def step(self, request: dict[str, Any]) -> object:
        return self._guarded(lambda: self._evaluate(request))

    def await_next_page(self) -> None:
        def wait() -> None:
            # The old page never answers: its end is the signal.
            with suppress(Error):
                self._page.evaluate("storylabLeave()")
            self._page.wait_for_load_state()

        self._guarded(wait)

    def screenshot(self) -> bytes | None:
        with suppress(BrokenError):
            shot = self._guarded(lambda: self._devtools.send("Page.captureScreenshot"))
            return base64.b64decode(shot["data"])
        return None

    def refuse(self, address: str) -> None:
        if address not in self.refused and len(self.refused) < _MAX_REFUSED:
            self.refused.append(address)

    def close(self) -> None:
        self._stop()
        self._thread.shutdown()

    def _stop(self) -> None:
        if self._guard:
            self._guard.kill()
        self._thread.submit(self._stack.close).result()
        self._guard = None

    def _guarded(self, job: Callable[[], T]) -> T:
        if not self._guard:
            raise BrokenError("the page crashed")
        try:
            with self._guard.step():
                return self._thread.submit(job).result()
        except (BrokenError, Error) as error:
            self._stop()
            raise BrokenError("the page crashed" if isinstance(error, Error) else error) from None

    def _launch(self) -> None:
        home = self._stack.enter_context(
            tempfile.TemporaryDirectory(prefix="storylab-", ignore_cleanup_errors=True)
        )
        playwright = self._stack.enter_context(sync_playwright())
        try:
            browser = playwright.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                env={**bare_environment(home), "TMPDIR": home},
                # Chromium cannot start its sandbox as root.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
            )
            found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
            self._guard = Guard(
                next(p["id"] for p in found["processInfo"] if p["type"] == "browser")
            )
            context = browser.new_context(
                viewport=ViewportSize(width=SCREEN["width"], height=SCREEN["height"]),
                accept_downloads=False,
                service_workers="block",
                locale="en-US",
                timezone_id="UTC",
            )
            context.set_default_timeout(0)
            context.add_init_script(self._script)
            context.route("**/*", self._serve)
            self._page: Page = context.new_page()
            self._devtools = context.new_cdp_session(self._page)
        except Error as error:
            cause = " ".join(str(error).split())[:300]
            raise MissingError(
                f"{self._program} does not start. It needs a working sandbox, which on Linux means "
                f"user namespaces or the chromium-sandbox package. It said: {cause}"
            ) from None

    def _load(self) -> None:
        try:
            self._page.goto(f"https://{self._host}/")
        except Error as error:
            if "interrupted by another navigation" not in str(error):
                raise

    def _evaluate(self, request: dict[str, Any]) -> object:
        for _ in range(_MAX_REDIRECTS):
            try:
                return self._page.evaluate("request => storylabStep(request)", request)
            except Error as error:
                if "navigation" not in str(error):
                    raise
            self._page.wait_for_load_state()
            request = request | {"action": None}
        raise BrokenError("it loaded page after page without a pause")

    @property
    def _host(self) -> str:
        return f"play{self._plays}.{SITE}"

    def _serve(self, route: Route) -> None:
        # The page may be gone by now.
        with suppress(Error):
            address = urlsplit(route.request.url)
            name = unquote(address.path).lstrip("/")
            if address.netloc != self._host:
                self.refuse(route.request.url[:200])
                route.abort("aborted")
            elif not name:
                route.fulfill(body=self._html, headers=_headers("index.html"))
            elif file := self._work.asset(name + "index.html" * name.endswith("/")):
                if route.request.resource_type in ("script", "document"):
                    self.scripts.add(file)
                route.fulfill(body=file.read_bytes(), headers=_headers(file.name))
            else:
                if name != "favicon.ico":
                    self.refuse(name[:200])
                if route.request.resource_type in ("script", "document"):
                    self.missing.append(Path(name).name[:100])
                route.fulfill(status=404, body=" ", headers=_headers("missing.html"))


def _headers(name: str) -> dict[str, str]:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return _HEADERS | {"Content-Type": kind + "; charset=utf-8" * kind.startswith("text/")}
