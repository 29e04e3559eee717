"""A playtest's passages and choices, drawn from the start downwards."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.path import Path
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression

from storylab.errors import InputError, listing
from storylab.report.figures import style

MAX_PASSAGES = 150
_MOST_EDGES = 600
_MOST_LABELLED_EDGES = 24
# Sizes in inches, which are also the drawing's units.
_CHARACTER, _LINE, _GAP, _MOST_INCHES = 0.068, 0.125, 0.07, 60
_BOXES: dict[str, dict[str, Any]] = {
    "reached": {"facecolor": "#eef2f7", "edgecolor": "#5b6b7f"},
    "ending": {"facecolor": "#bfe5d4", "edgecolor": "#00795a", "linewidth": 1.8},
    "dead end": {"facecolor": "#fbdcb0", "edgecolor": "#b35806", "linewidth": 1.8},
    "error": {"facecolor": "#f6c1c1", "edgecolor": "#b2182b", "linewidth": 1.8},
    "unexplored": {"facecolor": "white", "edgecolor": "0.45", "linestyle": ":"},
    "unreachable": {"facecolor": "0.85", "edgecolor": "0.35", "linestyle": "--"},
}
_ARROWS: dict[str, dict[str, Any]] = {
    "played": {"color": "#5b6b7f"},
    "has a false choice": {"color": "#9b3fa5"},
    "never taken": {"color": "0.6", "linestyle": (0, (2, 2))},
}
Edge = tuple[str, str]


@style()
def story_graph(passages: pd.DataFrame, choices: pd.DataFrame) -> Figure:
    """The story graph of a playtest's ``.passages`` and ``.choices``: the first 150 passages."""
    _check(passages, "passages", ["passage", "status", "endings", "dead_end", "errors"])
    _check(choices, "choices", ["source", "target", "label", "kind", "false_choice"])
    boxes = {str(row["passage"]): _box(row) for row in passages[:MAX_PASSAGES].to_dict("records")}
    arrows = _arrows(choices, set(boxes))
    has_labels = len(arrows) <= _MOST_LABELLED_EDGES
    texts: dict[Hashable, str] = {name: text for name, (text, _) in boxes.items()}
    layers, chains = _layers(list(boxes), list(arrows))
    if has_labels:
        texts |= {chain[1]: arrows[edge][0] for edge, chain in chains.items()}
    sizes = defaultdict(lambda: (0.0, 0.0), {node: _size(text) for node, text in texts.items()})
    # An edge runs straight past the boxes of a layer, so that it cuts no corner.
    for layer in layers[::2]:
        height = max((sizes[node][1] for node in layer), default=0)
        sizes.update({node: (0, height) for node in layer if node not in boxes})
    places = _places(layers, list(chains.values()), sizes)

    figure, axes = _page(places, sizes)
    for edge, chain in chains.items():
        look = _ARROWS[arrows[edge][1]]
        axes.add_patch(_arrow(chain, chain[0] == edge[0], places, sizes, look))
        if label := texts.get(chain[1]):
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            _write(axes, places[chain[1]], label, color=look["color"], style="italic", bbox=backing)
    for name, (text, kind) in boxes.items():
        corner = np.subtract(places[name], np.divide(sizes[name], 2))
        shape = "round,pad=0,rounding_size=0.05"
        axes.add_patch(FancyBboxPatch(tuple(corner), *sizes[name], shape, zorder=2, **_BOXES[kind]))
        _write(axes, places[name], text)
    used = {kind for _, kind in [*boxes.values(), *arrows.values()]}
    keys = [Patch(label=kind, **look) for kind, look in _BOXES.items() if kind in used]
    lines = [Line2D([], [], label=kind, **look) for kind, look in _ARROWS.items() if kind in used]
    title = "" if boxes else "No passage was played"
    if len(passages) > len(boxes) or len(arrows) == _MOST_EDGES:
        title = f"The first {len(boxes)} of {len(passages):,} passages, and {len(arrows)} links"
    columns = int(figure.get_figwidth() / 1.25)
    figure.legend(
        handles=[*keys, *lines], loc="upper center", ncols=columns, fontsize=7, title=title
    )
    return figure


@style()
def graph_files(passages: pd.DataFrame, choices: pd.DataFrame) -> dict[str, bytes]:
    figure, files = story_graph(passages, choices), {}
    for kind in ("svg", "png"):
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=130, metadata={"Date": None})
        files[f"graph.{kind}"] = buffer.getvalue()
    return files


def _check(frame: pd.DataFrame, name: str, columns: list[str]) -> None:
    if len(frame) and (absent := [column for column in columns if column not in frame]):
        raise InputError(f"{name} lacks {listing(absent)}. Pass a playtest's .{name}.")


def _wrapped(text: str, width: int, lines: int) -> str:
    """Names such as a_knot.a_stitch may break after a dot or an underscore."""
    printable = "".join(c if c.isprintable() else " " for c in text[:200])
    spaced = printable.replace(" ", "\xa0 ").replace(".", ". ").replace("_", "_ ")
    rows = textwrap.wrap(spaced, width + 2, max_lines=lines, placeholder="…")
    return "\n".join(row.replace(" ", "").replace("\xa0", " ").strip() for row in rows)


def _box(row: dict[Any, Any]) -> tuple[str, str]:
    """The box's text, and its kind. The text repeats the colour's meaning, for print in grey."""
    counts = {"error": row["errors"], "dead end": row["dead_end"], "ending": row["endings"]}
    marks = [kind for kind, count in counts.items() if count]
    text = _wrapped(str(row["passage"]), 18, 4) + (f"\n[{', '.join(marks)}]" if marks else "")
    return text, marks[0] if marks else row["status"]


def _arrows(choices: pd.DataFrame, shown: set[str]) -> dict[Edge, tuple[str, str]]:
    """One arrow for all the choices between two passages: its label and its kind."""
    groups = defaultdict(list)
    for row in choices.to_dict("records"):
        if {str(row["source"]), str(row["target"])} <= shown:
            groups[str(row["source"]), str(row["target"])].append(row)
    arrows = {}
    for edge, rows in list(groups.items())[:_MOST_EDGES]:
        named = [str(row["label"]) for row in rows if row["kind"] in ("choice", "action")]
        labels = [_wrapped(label, 22, 1) for label in dict.fromkeys(named)]
        labels[3:] = [f"and {len(labels) - 3} more"] * (len(labels) > 3)
        kind = "never taken" if all(row["kind"] == "untaken" for row in rows) else "played"
        is_false = any(row["false_choice"] for row in rows)
        arrows[edge] = "\n".join(labels), "has a false choice" if is_false else kind
    return arrows


def _size(text: str) -> tuple[float, float]:
    lines = text.splitlines()
    # East Asian characters are twice as wide.
    widths = [sum(2 if character >= "\u2e80" else 1 for character in line) for line in lines]
    return (max(widths) * _CHARACTER + 0.14, len(lines) * _LINE + 0.1) if lines else (0, 0)


def _layers(
    names: list[str], edges: list[Edge]
) -> tuple[list[list[Hashable]], dict[Edge, list[Hashable]]]:
    """Passages on even layers, and each edge as a downward chain with a bend on every layer."""
    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    graph.add_edges_from(edges)
    # Within a cycle, what is nearer the start goes above.
    distance = nx.single_source_shortest_path_length(graph, names[0]) if names else {}
    rank = {name: (distance.get(name, len(names)), index) for index, name in enumerate(names)}
    part = nx.condensation(graph).graph["mapping"]
    downward = {
        (a, b): (b, a) if part[a] == part[b] and rank[a] > rank[b] else (a, b) for a, b in edges
    }
    graph.remove_edges_from(edges)
    graph.add_edges_from((a, b) for a, b in downward.values() if a != b)
    depth = {
        name: 2 * level
        for level, generation in enumerate(nx.topological_generations(graph))
        for name in generation
    }
    layers: list[list[Hashable]] = [[] for _ in range(max(depth.values(), default=0) + 2)]
    for name in names:
        layers[depth[name]].append(name)
    chains: dict[Edge, list[Hashable]] = {}
    for edge, (top, bottom) in downward.items():
        levels = range(depth[top] + 1, depth[bottom]) or [depth[top] + 1]
        chains[edge] = [top, *((edge, level) for level in levels), bottom]
        for level in levels:
            layers[level].append((edge, level))
    return layers, chains


def _places(
    layers: list[list[Hashable]],
    chains: list[list[Hashable]],
    sizes: dict[Hashable, tuple[float, float]],
) -> dict[Hashable, tuple[float, float]]:
    """Sweeps down and up, moving each node towards its neighbours as far as its layer allows."""
    above, below = defaultdict(list), defaultdict(list)
    for chain in chains:
        for upper, lower in pairwise(chain[:-1] if chain[0] == chain[-1] else chain):
            above[lower].append(upper)
            below[upper].append(lower)
    x: dict[Hashable, float] = defaultdict(float)
    sweeps = [(layers, [above]), (layers[::-1], [below])] * 6 + [(layers, [above, below])] * 12
    for order, sides in sweeps:
        for layer in filter(None, order):
            wanted = {}
            for node in layer:
                pulls = [x[other] for side in sides for other in side[node]] or [x[node]]
                wanted[node] = sum(pulls) / len(pulls)
            layer.sort(key=wanted.__getitem__)
            widths = np.array([sizes[node][0] + _GAP for node in layer])
            packed = np.cumsum(widths) - widths / 2
            shifts = isotonic_regression([wanted[node] for node in layer] - packed).x
            x.update(zip(layer, packed + shifts, strict=True))
    places: dict[Hashable, tuple[float, float]] = {}
    top = 0.0
    for layer in filter(None, layers):
        height = max(sizes[node][1] for node in layer)
        places |= {node: (x[node], top - height / 2) for node in layer}
        top -= height + 0.17
    return places


def _page(
    places: dict[Hashable, tuple[float, float]], sizes: dict[Hashable, tuple[float, float]]
) -> tuple[Figure, Axes]:
    centres = np.array([*places.values()] or [(0, 0)])
    halves = np.array([sizes[node] for node in places] or [(0, 0)]) / 2
    (left, bottom), (right, top) = (centres - halves).min(axis=0), (centres + halves).max(axis=0)
    margin = max(0.15, (4 - (right - left)) / 2)
    left, right, bottom, top = left - margin, right + margin, bottom - 0.25, top + 0.7
    figure = Figure((min(right - left, _MOST_INCHES), min(top - bottom, 2 * _MOST_INCHES)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return figure, axes


def _arrow(
    chain: list[Hashable],
    points_down: bool,
    places: dict[Hashable, tuple[float, float]],
    sizes: dict[Hashable, tuple[float, float]],
    look: dict[str, Any],
) -> FancyArrowPatch:
    def port(box: Hashable, bend: Hashable, side: int) -> tuple[float, float]:
        (x, y), (width, height) = places[box], sizes[box]
        return x + 0.42 * width * np.tanh(places[bend][0] - x), y + side * height / 2

    start = port(chain[0], chain[1], -1)
    if chain[0] == chain[-1]:
        (x, y), (far, low) = start, places[chain[1]]
        low = y + (low + sizes[chain[1]][1] / 2 - y) * 1.33
        corners = [(x - 0.05, y), (far - 0.16, low), (far + 0.16, low), (x + 0.05, y)]
    else:
        ends = [start]
        for bend in chain[1:-1]:
            (x, y), half = places[bend], sizes[bend][1] / 2
            ends += [(x, y + half), (x, y - half)] if half else [(x, y)]
        ends.append(port(chain[-1], chain[-2], 1))
        xs, ys = np.transpose(ends)
        # A monotone curve never swings out into a neighbouring box.
        slopes = PchipInterpolator(-ys, xs)(-ys, 1)
        slopes[[0, -1]] = 0
        corners = [start]
        for (x0, y0, slope0), (x1, y1, slope1) in pairwise(zip(xs, ys, slopes, strict=True)):
            third = (y0 - y1) / 3
            corners += [(x0 + slope0 * third, y0 - third), (x1 - slope1 * third, y1 + third)]
            corners.append((x1, y1))
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(corners) - 1)
    path = Path(corners if points_down else corners[::-1], codes)
    return FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=7, linewidth=0.7, **look)


def _write(axes: Axes, place: tuple[float, float], text: str, **look: Any) -> None:
    axes.text(*place, text, ha="center", va="center", fontsize=7.5, zorder=3, **look)
