"""Pages for writers and raters, as widgets for JupyterLab and for ``storylab serve``."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from storylab.errors import missing_extra

if TYPE_CHECKING:
    from storylab.apps.benchmark_page import benchmark
    from storylab.apps.dashboard_page import dashboard
    from storylab.apps.studio_page import studio

__all__ = ["benchmark", "dashboard", "studio"]


def require_extra() -> None:
    if not all(map(find_spec, ("ipywidgets", "voila", "filelock"))):
        raise missing_extra("A page", "apps")


def __getattr__(name: str) -> Any:
    """Each page loads on first use: a writer's needs neither pandas nor matplotlib."""
    if name not in __all__:
        raise AttributeError(f"module 'storylab.apps' has no attribute {name!r}")
    require_extra()
    return getattr(import_module(f"storylab.apps.{name}_page"), name)
