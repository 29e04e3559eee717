"""Open data files: from the folder ``STORYLAB_DATA``, or downloaded once and checked."""

import csv
import os
from pathlib import Path

from storylab.errors import DownloadError, InputError
from storylab.resources import DATA

REGISTRY = DATA / "open.csv"


def registered(dataset: str) -> dict[str, dict[str, str]]:
    """The address and checksum of each of a dataset's files, by name."""
    with REGISTRY.open(encoding="utf-8", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file) if row["dataset"] == dataset}


def open_file(dataset: str, name: str) -> Path:
    """The local path of one of an open dataset's files."""
    if folder := os.environ.get("STORYLAB_DATA"):
        path = Path(folder).expanduser() / dataset / name
        if not path.is_file():
            raise InputError(
                f"{path}: no such file. Put it there, or unset STORYLAB_DATA to download it."
            )
        return path

    import pooch

    entry = registered(dataset)[name]
    cache = pooch.os_cache("storylab") / dataset
    try:
        # pooch fails if a notebook that runs beside this one makes the folder first.
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(pooch.retrieve(entry["url"], f"sha256:{entry['sha256']}", name, cache))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "SHA256" in str(error) else str(error)
        raise DownloadError(
            f"Could not download {entry['url']}: {cause}. Nothing was kept. Try again, or save it "
            f"as {dataset}/{name} in a folder and set STORYLAB_DATA to that folder."
        ) from None


def storium_stopwords() -> frozenset[str]:
    """The list behind the STORIUM platform's USER (Akoury et al., EMNLP 2020; BSD-3-Clause)."""
    return frozenset(open_file("storium-stopwords", "stopwords.txt").read_text("utf-8").split())
