"""The report's page: each notebook's prose, tables and figures, without its code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from storylab import __version__
from storylab.reproduce.manifest import Entry, record_of
from storylab.reproduce.notebook import title_of

INDEX = "index.html"
_FORMAT_NAMES = {"csv": "CSV", "md": "Markdown", "tex": "LaTeX", "svg": "SVG", "pdf": "PDF"}
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def render_index(entries: dict[str, Entry], homes: dict[str, Path]) -> str:
    """``homes`` gives, for each notebook, the report folder that holds it now."""
    sections = []
    for name, entry in entries.items():
        path = homes[name] / name / Path(entry["notebook"]).name
        cells = (
            nbformat.read(path, as_version=4).cells if entry["outputs"] and path.is_file() else []
        )
        title = title_of(cells, entry.get("title", name))
        sections.append({**entry, "name": name, "title": title, "blocks": list(_blocks(cells))})
    environment = Environment(loader=PackageLoader("storylab.reproduce", "."), autoescape=True)
    return environment.get_template("index.html.j2").render(sections=sections, version=__version__)


def _blocks(cells: list[nbformat.NotebookNode]) -> Iterator[dict[str, Any]]:
    for cell in cells:
        if cell.cell_type == "markdown" and "notebook-only" not in cell.metadata.get("tags", []):
            yield {"html": Markup(_MARKDOWN.render(cell.source))}
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "text/html" in data:
                files = record_of(output).get("files", [])
                links = {_FORMAT_NAMES[file.rpartition(".")[2]]: file for file in files}
                yield {"html": Markup(data["text/html"]), "links": links}
            elif "image/png" in data:
                image = Markup('<img alt="" src="data:image/png;base64,{}">')
                yield {"html": image.format(data["image/png"])}
            elif text := data.get("text/plain") or (output.get("name") == "stdout" and output.text):
                yield {"html": Markup("<pre>{}</pre>").format(text)}
