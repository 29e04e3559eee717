"""What the pages share. Users' text reaches HTML only through these templates, escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ipywidgets as ui
from jinja2 import Environment, PackageLoader

from storylab.errors import InputError, MissingError

_SCORES = (1, 2, 3, 4, 5)


@cache
def _macros() -> Any:
    environment = Environment(loader=PackageLoader("storylab.apps", "."), autoescape=True)
    return environment.get_template("parts.html.j2").module


def part(name: str, *values: Any) -> str:
    """One of the macros in parts.html.j2."""
    return str(getattr(_macros(), name)(*values))


def html(content: str = "") -> ui.HTML:
    return ui.HTML(content).add_class("tex2jax_ignore").add_class("mathjax_ignore")


def notice(text: str, kind: str = "") -> ui.HTML:
    return html(part("notice", text, kind))


def framed(*children: ui.Widget) -> ui.VBox:
    return ui.VBox([html(part("style")), *children]).add_class("storylab-page")


def button(
    label: str, act: Callable[[], object], message: ui.HTML, primary: bool = False
) -> ui.Button:
    """A fault in what the user gave shows in ``message``; a widget would swallow it."""

    def clicked(_: ui.Button) -> None:
        # The second half of a double click may be on its way already.
        if made.disabled or made.layout.display == "none":
            return
        message.value = ""
        try:
            act()
        except (InputError, MissingError, OSError) as error:
            message.value = part("notice", str(error), "error")

    made = ui.Button(description=label, button_style="primary" * primary, layout={"width": "auto"})
    made.on_click(clicked)
    return made


def likert(name: str, question: str) -> tuple[ui.ToggleButtons, ui.Box]:
    """Five buttons with none chosen, and the line that shows them."""
    buttons = ui.ToggleButtons(options=_SCORES, value=None, style={"button_width": "2.6em"})
    buttons.layout.flex = "none"
    label = html(part("question", name, question))
    label.layout.flex = "1 1 14em"
    return buttons, ui.HBox([label, buttons], layout={"flex_flow": "row wrap"}).add_class(
        "storylab-likert"
    )


def text_box(placeholder: str, rows: int, live: bool = False) -> ui.Textarea:
    """A browser holds keystrokes back but not clicks, so only text sent on leaving its box is sure
    to arrive before a click. A ``live`` box sends every change."""
    return ui.Textarea(
        placeholder=placeholder, rows=rows, continuous_update=live, layout={"width": "auto"}
    )


def columns(*contents: list[ui.Widget]) -> ui.HBox:
    boxes = [ui.VBox(content).add_class("storylab-column") for content in contents]
    return ui.HBox(boxes, layout={"flex_flow": "row wrap"})


def show(widget: ui.Widget, visible: object) -> None:
    widget.layout.display = None if visible else "none"
