"""Private links. They all derive from one secret, which is kept out of the results' file."""

import hmac
import os
import secrets
from pathlib import Path
from urllib.parse import parse_qs, urlencode

OWNER = ""


class Links:
    def __init__(self, results: Path, page: str) -> None:
        path, self.page = Path(f"{results}.key"), page
        if not path.exists() or not path.stat().st_size:
            with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(secrets.token_hex(32))
        self._secret = path.read_bytes()

    @property
    def token(self) -> str:
        """The server's. Each page has its own, so a writer's does not open the dashboard."""
        return self._signed("server")

    def query(self, person: str) -> str:
        named = {"name": person} if person != OWNER else {}
        return urlencode({"token": self.token, **named, "key": self._signed(f"person {person}")})

    def person(self, query: str) -> str | None:
        """Whose link this is, if it is anyone's."""
        values = {name: given[0] for name, given in parse_qs(query).items()}
        name, key = values.get("name", OWNER), values.get("key", "")
        return (
            name
            if hmac.compare_digest(key.encode(), self._signed(f"person {name}").encode())
            else None
        )

    def _signed(self, subject: str) -> str:
        return hmac.new(self._secret, f"{self.page} {subject}".encode(), "sha256").hexdigest()[:32]
