"""Which paths through a graph are open, given the variables that are held fixed."""

from collections import deque
from collections.abc import Sequence
from typing import Any


def with_ancestors(graph: Any, nodes: set[str]) -> set[str]:
    import networkx

    return nodes.union(*(networkx.ancestors(graph, node) for node in nodes))


def next_steps(graph: Any, trail: Sequence[str], held: set[str], opens: set[str]) -> list[str]:
    """Where an open path may go next. A collider passes only if it, or a descendant, is held."""
    node = trail[-1]
    arrived_by_arrow = len(trail) > 1 and graph.has_edge(trail[-2], trail[-1])
    down = [] if node in held else list(graph.successors(node))
    return down + (list(graph.predecessors(node)) if (node in opens if arrived_by_arrow else node not in held) else [])


def open_path(graph: Any, start: str, end: str, held: set[str]) -> list[str] | None:
    """A shortest path that is open given `held`, by breadth-first search over arrows."""
    opens = with_ancestors(graph, held)
    trails = deque([[start]])
    seen = set()
    while trails:
        trail = trails.popleft()
        if trail[-1] == end:
            return trail
        for node in next_steps(graph, trail, held, opens):
            if node != start and (trail[-1], node) not in seen:
                seen.add((trail[-1], node))
                trails.append([*trail, node])
    return None
