"""Where a table's numbers came from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """``provenance`` goes into every caption; ``files`` are hashed into a report's manifest."""

    provenance: str
    credit: str = ""
    files: tuple[Path, ...] = ()

    @classmethod
    def own(cls, paths: Iterable[str | Path]) -> "Source":
        files = tuple(Path(path).expanduser() for path in paths)
        return cls("computed from " + " and ".join(file.name for file in files), files=files)

    def hashes(self) -> list[dict[str, str]]:
        found = []
        for path in self.files:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            found.append({"file": path.name, "sha256": digest})
        return found
