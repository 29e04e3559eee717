"""A generator's folder: its settings, and its latest checkpoint. Nothing in it is pickled."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from storylab.errors import InputError
from storylab.generation.network import Network, load_file, save_file, torch
from storylab.generation.packing import Packing

SETTINGS = "storylab-generator.json"
FORMAT = 1
_OPTIMIZER = "optimizer.safetensors"


def read_settings(folder: Path) -> dict[str, Any] | None:
    if not (path := folder / SETTINGS).is_file():
        return None
    try:
        settings = json.loads(path.read_text("utf-8"))
        found = settings.pop("format")
    except (ValueError, KeyError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged. Train into another folder.") from None
    if found != FORMAT:
        raise InputError(f"{folder} is from a later storylab. Upgrade to open it.")
    return settings


def claim(folder: Path, settings: dict[str, Any]) -> None:
    """Start a generator's folder, or check that it was started with the same settings."""
    if (earlier := read_settings(folder)) is None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} holds other files. Name a new folder for the generator.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SETTINGS).write_text(
            json.dumps({"format": FORMAT, **settings}, indent=1), "utf-8"
        )
    elif changed := [name for name in settings if earlier.get(name) != settings[name]]:
        raise InputError(
            f"{folder} was trained with another {' and '.join(changed)}. To resume it, use the "
            f"settings in its {SETTINGS}; otherwise name a new folder."
        )


def latest(folder: Path) -> tuple[int, Path | None]:
    steps = {int(path.name[5:]): path for path in folder.glob("step-" + "[0-9]" * 7)}
    return max(steps.items(), default=(0, None))


def save(folder: Path, step: int, network: Network, optimizer: Any | None) -> None:
    """The earlier checkpoint goes only once this one is whole. The last needs no optimizer."""
    shutil.rmtree(partial := folder / "partial", ignore_errors=True)
    network.save(partial)
    if optimizer:
        state = optimizer.state_dict()["state"]
        save_file({f"{n}.{k}": v for n in state for k, v in state[n].items()}, partial / _OPTIMIZER)
    for path in partial.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    _, earlier = latest(folder)
    partial.rename(folder / f"step-{step:07}")
    if earlier:
        shutil.rmtree(earlier)


def restore_optimizer(checkpoint: Path, optimizer: Any) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in load_file(checkpoint / _OPTIMIZER).items():
        number, _, name = key.partition(".")
        state.setdefault(int(number), {})[name] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def load_generator(source: str | Path, packing: Packing | None = None) -> tuple[Network, Packing]:
    """A trained generator with the packing that it was trained on, or a pretrained model."""
    folder = Path(source).expanduser()
    if settings := read_settings(folder):
        if not (checkpoint := latest(folder)[1]):
            raise InputError(f"{folder} has no checkpoint yet. Run fine_tune again to resume it.")
        source, packing = checkpoint, packing or Packing(**settings["packing"])
    network = Network(folder if folder.is_dir() and not settings else source)
    packing = packing or Packing(min(1024, network.model.config.max_position_embeddings))
    network.check_fits(packing)
    return network, packing
