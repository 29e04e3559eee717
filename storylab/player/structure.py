"""Measures a work's structure from what play has shown and what the source says."""

from collections import defaultdict
from itertools import pairwise

import networkx as nx
import pandas as pd

from storylab.player.findings import Findings, Node
from storylab.player.scene import WAIT, Mechanics

_PASSAGES = {"passage": "str", "status": "str", "start": bool, "endings": int, "dead_end": bool}
_PASSAGES |= {"errors": int, "path": "str"}
_CHOICES = {"source": "str", "target": "str", "label": "str", "kind": "str", "false_choice": bool}


def passage_table(found: Findings, mechanics: Mechanics, is_complete: bool) -> pd.DataFrame:
    """A passage that play did not reach is unreachable only where that is certain."""
    stuck = _dead_ends(found)
    declared = [name for name in mechanics.links if name not in mechanics.helpers]
    rows: list[tuple[object, ...]] = []
    for name in dict.fromkeys([*found.passages, *declared]):
        step = found.passages.get(name)
        is_certain = is_complete or name in mechanics.cut_off
        rows.append(
            (
                name,
                "reached" if step else "unreachable" if is_certain else "unexplored",
                step is not None and not rows,
                sum(ending.scene.passage == name for ending in found.endings.values()),
                name in stuck,
                sum(passage == name for _, passage in found.errors),
                step.path if step else "",
            )
        )
    return pd.DataFrame(rows, columns=list(_PASSAGES)).astype(_PASSAGES)


def choice_table(found: Findings, mechanics: Mechanics) -> pd.DataFrame:
    """The graph's edges: choices made, diverts that followed, and links that play never took."""
    false = _false_choices(found)
    rows: dict[tuple[str, str, str], tuple[str, str, str, str, bool]] = {}
    for node in found.nodes.values():
        routes = [] if node.step.before else [node.step.scene.route]
        for step in node.results.values():
            option, source, target = step.option, node.step.scene.passage, step.scene.route[0]
            if option.is_choice or source != target:
                kind = "choice" if option.is_choice else "action"
                row = source, target, option.label, kind, option.key in false
                rows.setdefault((source, target, option.key), row)
            routes.append(step.scene.route)
        for route in routes:
            rows |= {(a, b, ""): (a, b, "", "divert", False) for a, b in pairwise(route)}
    played = {key[:2] for key in rows}
    shown = (mechanics.links.keys() - mechanics.helpers) | found.passages.keys()
    for source, targets in mechanics.links.items():
        for target in targets:
            if (source, target) not in played and {source, target} <= shown:
                rows[source, target, ""] = source, target, "", "untaken", False
    return pd.DataFrame(list(rows.values()), columns=list(_CHOICES)).astype(_CHOICES)


def summarise(found: Findings, passages: pd.DataFrame, is_complete: bool, note: str) -> pd.Series:
    statuses = passages["status"].value_counts()
    is_declared = any(node.step.scene.outcome for node in found.nodes.values())
    unknown = float("nan")
    measures = {
        "passages": len(passages),
        "reached": int(statuses.get("reached", 0)),
        "unreachable": int(statuses.get("unreachable", 0)) if is_declared else unknown,
        "unexplored": int(statuses.get("unexplored", 0)) if is_declared else unknown,
        "endings": len(found.endings),
        "dead_ends": int(passages["dead_end"].sum()),
        "choices": sum(step.option.is_choice for step in found.choices.values()),
        "false_choices": len(_false_choices(found)) if is_declared else unknown,
        "errors": len(found.errors),
        "states": len(found.nodes),
        "steps": found.steps,
        "complete": is_complete,
        "stopped": found.stopped,
        "note": note if is_declared else "the work declares no passages or variables",
    }
    return pd.Series(measures, dtype=object)


def _dead_ends(found: Findings) -> set[str]:
    """Passages where play stops short of an ending, or circles with no way out."""
    graph = nx.DiGraph()
    graph.add_nodes_from(found.nodes)
    for state, node in found.nodes.items():
        graph.add_edges_from((state, step.scene.state) for step in node.results.values())
    # Credits that follow an ending are no dead end.
    endings = [state for state, node in found.nodes.items() if node.step.scene.ending]
    after_ending = {state for layer in nx.bfs_layers(graph, endings) for state in layer}
    return {
        found.nodes[state].step.scene.passage
        for states in nx.attracting_components(graph)
        if not any(state in after_ending or _may_go_on(found.nodes[state]) for state in states)
        for state in states
    }


def _may_go_on(node: Node) -> bool:
    """The player's guesses at words, keys and places on a canvas never exhaust a scene."""
    scene = node.step.scene
    has_guesses = any(not option.is_choice and option.label != WAIT for option in scene.options)
    return bool(node.untried()) or has_guesses or scene.has_canvas


def _false_choices(found: Findings) -> set[str]:
    """Choices that, wherever they could be compared, did the same as an earlier one or nothing."""
    verdicts = defaultdict(list)
    for node in found.nodes.values():
        scene = node.step.scene
        tried = [step for _, step in sorted(node.results.items()) if step.option.is_choice]
        for position, step in enumerate(tried):
            after = step.scene
            if not after.outcome or after.errors:
                continue
            is_idle = (after.outcome, after.view) == (scene.outcome, scene.view)
            if is_idle or any(after.outcome == other.scene.outcome for other in tried[:position]):
                verdicts[step.option.key].append(True)
            elif all(index in node.results for index in range(int(step.action))):
                verdicts[step.option.key].append(False)
    return {key for key, same in verdicts.items() if all(same)}
