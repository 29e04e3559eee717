"""Where a table's numbers came from."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from storylab.readers.folders import visible_files
from storylab.resources import sha256, tree_digest


@dataclass(frozen=True)
class Source:
    """``provenance`` goes into every caption; ``files`` are hashed into a report's manifest.

    A folder gets one digest. So do all the files together, if ``bundle`` gives them a name.
    """

    provenance: str
    credit: str = ""
    files: tuple[Path, ...] = ()
    public: bool = False
    bundle: str = ""
    aids: tuple[Path, ...] = ()  # inputs that are not the data, such as word vectors

    @classmethod
    def own(cls, paths: Iterable[str | Path]) -> "Source":
        files = tuple(Path(path).expanduser() for path in paths)
        files = tuple(path.resolve() if path.is_dir() else path for path in files)
        return cls("computed from " + " and ".join(file.name for file in files), files=files)

    def joined(self, path: str | Path) -> "Source":
        """With a file of the user's beside it, if one is named."""
        if not path:
            return self
        file = Path(path).expanduser()
        provenance = f"{self.provenance} and {file.name}"
        return replace(self, provenance=provenance, public=False, aids=(*self.aids, file))

    def hashes(self) -> list[dict[str, str]]:
        separate = self.aids if self.bundle else (*self.files, *self.aids)
        hashes = [{"file": path.name, "sha256": digest(path)} for path in separate]
        if self.bundle:
            root = Path(os.path.commonpath(self.files))
            names = [path.relative_to(root).as_posix() for path in self.files]
            hashes.insert(0, {"file": self.bundle, "sha256": tree_digest(root, names)})
        return hashes


def digest(path: Path) -> str:
    return tree_digest(path, visible_files(path)) if path.is_dir() else sha256(path)
