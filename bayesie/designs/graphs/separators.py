"""The smallest sets of variables that block every path between two others."""

from itertools import combinations
from typing import Any

from bayesie.designs.graphs.paths import with_ancestors
from bayesie.errors import InputError

MAX_SETS = 2000


def minimal_separators(graph: Any, start: str, end: str, held: set[str], barred: set[str]) -> list[frozenset[str]]:
    """Beyond those already `held`, and with none that is `barred` (van der Zander, Liśkiewicz and Textor 2019)."""
    import networkx

    moral = networkx.moral_graph(graph.subgraph(with_ancestors(graph, {start, end, *held})))
    moral.remove_nodes_from(held)
    for node in (barred - {start, end}) & set(moral):
        moral.add_edges_from(list(combinations(moral[node], 2)))
        moral.remove_node(node)
    if moral.has_edge(start, end):
        return []

    def closest(removed: set[str]) -> frozenset[str]:
        beyond = networkx.node_connected_component(moral.subgraph(set(moral) - removed), end)
        return frozenset(networkx.node_boundary(moral, beyond))

    separators = [closest({start, *moral[start]})]
    for separator in separators:  # each separator is pushed towards the outcome, one variable at a time
        moved = {closest({*separator, *moral[node]}) for node in separator if not moral.has_edge(node, end)}
        separators += moved - set(separators)
        if len(separators) > MAX_SETS:
            raise InputError(f"The graph has more than {MAX_SETS:,} minimal adjustment sets. Simplify it.")
    return separators
