"""Where a table's numbers came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from storylab.resources import sha256


@dataclass(frozen=True)
class Source:
    """``provenance`` goes into every caption; ``files`` are hashed into a report's manifest."""

    provenance: str
    credit: str = ""
    files: tuple[Path, ...] = ()
    public: bool = False

    @classmethod
    def own(cls, paths: Iterable[str | Path]) -> "Source":
        files = tuple(Path(path).expanduser() for path in paths)
        return cls("computed from " + " and ".join(file.name for file in files), files=files)

    def hashes(self) -> list[dict[str, str]]:
        return [{"file": path.name, "sha256": sha256(path)} for path in self.files]
