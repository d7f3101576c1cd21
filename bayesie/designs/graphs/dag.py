"""Causal graphs: what to adjust for, and what not to."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from bayesie.data.cells import key
from bayesie.data.columns import Names, names
from bayesie.designs.graphs.dagitty import Drawn, read_dagitty
from bayesie.designs.graphs.direct import Adjustment, DirectEffectSets
from bayesie.designs.graphs.paths import next_steps, open_path, with_ancestors
from bayesie.designs.graphs.separators import minimal_separators
from bayesie.effect.checks import Check, Status
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import Words, say, term, together
from bayesie.effect.stored import Result, Stored
from bayesie.effect.wording import quoted
from bayesie.errors import InputError, listed, one_of, suggestion

MAX_NODES = 200
MAX_PATHS = 50
_ARROW = re.compile(r"\s*(<->|->|<-|→|←)\s*")


class GraphNode(Stored):
    """`depth` puts causes above their effects, and `place` orders those of one depth."""

    name: Words
    place: float
    depth: int
    marked: bool
    unobserved: bool


class GraphLayout(Result):
    nodes: list[GraphNode]
    edges: list[tuple[int, int]]


class Dag(Printed):
    """A causal graph, from edges such as "A -> B" or from dagitty's text. "A <-> B" is an unseen common cause.

    In dagitty's text, a variable marked `adjusted` is in every adjustment set. One marked `selected` decided who is in
    the sample, so it is always held fixed.

    Parameters:
        edges: Such as ["A -> B", "B <-> C"], or dagitty's text.
        unobserved: Variables that were not measured.
    """

    def __init__(self, edges: str | Iterable[str], unobserved: Names = None) -> None:
        import networkx

        drawn = read_dagitty(edges) if isinstance(edges, str) and "{" in edges else _read_edges(edges)
        self._graph: Any = networkx.DiGraph()
        hidden = self._add(drawn)
        if not 0 < len(self._graph) <= MAX_NODES:
            raise InputError(
                f"The graph has {len(self._graph):,} variables. Give from 2 to {MAX_NODES}, as edges like 'A -> B'."
            )
        if not networkx.is_directed_acyclic_graph(self._graph):
            cycle = [start for start, _ in networkx.find_cycle(self._graph)]
            raise InputError(
                f"The graph has a cycle: {' -> '.join([*cycle, cycle[0]])}. Nothing can cause itself: remove an "
                "arrow, or "
                "split a variable into its earlier and later values."
            )
        self.unobserved = frozenset(hidden) | self._nodes(unobserved) | self._nodes(drawn.roles["unobserved"])
        self.adjusted = frozenset(self._nodes(drawn.roles["adjusted"]))
        self.selected = frozenset(self._nodes(drawn.roles["selected"]))

    def _add(self, drawn: Drawn) -> list[str]:
        """Add the variables and edges, and return the unseen causes that stand for two-headed arrows."""
        known: dict[str, str] = {}
        for name in drawn.variables:
            self._graph.add_node(known.setdefault(key(name), name))
        hidden = []
        for first, arrow, second in drawn.edges:
            a, b = known[key(first)], known[key(second)]
            if arrow == "<->":
                hidden.append(say("cause of {first} and {second}", first=a, second=b))
                self._graph.add_edges_from([(hidden[-1], a), (hidden[-1], b)])
            else:
                self._graph.add_edge(*((a, b) if arrow in ("->", "→") else (b, a)))
        return hidden

    def __contains__(self, name: str) -> bool:
        return key(name) in map(key, self._graph)

    def _node(self, name: str) -> str:
        for node in self._graph:
            if key(node) == key(name):
                return str(node)
        raise InputError(f"The graph has no variable '{name}'. {suggestion(name, self._graph)}")

    def _nodes(self, given: Names) -> set[str]:
        return {self._node(name) for name in names(given)}

    def _without(self, edges: Iterable[tuple[str, str]]) -> Any:
        graph = self._graph.copy()
        graph.remove_edges_from(list(edges))
        return graph

    def d_separated(self, a: str, b: str, given: Names = None) -> bool:
        """Whether the graph makes `a` and `b` independent, holding the variables `given` fixed."""
        ends = {self._node(a), self._node(b)}
        held = self._nodes(given)
        if len(ends) < 2 or ends & held:
            raise InputError("Give two different variables, neither of which is among those `given`.")
        return open_path(self._graph, self._node(a), self._node(b), held | (self.selected - ends)) is None

    def _causal(self, treatment: str, outcome: str) -> tuple[Any, set[str], set[str]]:
        """The graph less the first arrow of each causal path; the variables on those paths; their descendants."""
        import networkx

        on_path = networkx.descendants(self._graph, treatment) & (networkx.ancestors(self._graph, outcome) | {outcome})
        forbidden = set(on_path).union(*(networkx.descendants(self._graph, node) for node in on_path))
        return self._without((treatment, node) for node in on_path), on_path, forbidden

    def adjustment_sets(self, treatment: str, outcome: str, effect: str = "total") -> list[set[str]]:
        """Every minimal set of observed variables that identifies the total effect. Empty if none does.

        With `effect="direct"` they are for the effect that passes through no other variable, by Pearl's single-door
        criterion. If none identifies that, it is refused, naming a path that stays open.

        Parameters:
            effect: "total" or "direct".
        """
        import networkx

        start = self._node(treatment)
        end = self._node(outcome)
        if start == end:
            raise InputError(f"'{treatment}' is given as both the treatment and the outcome. Name two variables.")
        direct = one_of("effect", effect, ("total", "direct")) == "direct"
        graph, on_path, forbidden = self._causal(start, end)
        if direct:
            graph = self._without([(start, end)])
            forbidden = {end, *networkx.descendants(self._graph, end)} if on_path else set()
        held = set(self.adjusted | self.selected) - {start, end}
        sets = []
        if not (held & forbidden or end in self.selected):
            separators = minimal_separators(graph, start, end, held, forbidden | self.unobserved)
            sets = [set(separator | (held - self.selected)) for separator in separators]
        if direct and not sets:
            raise InputError(
                f"No set of observed variables identifies the direct effect of '{start}' on '{end}'. "
                + self._obstacle(graph, start, end, held, forbidden)
            )
        return sorted(sets, key=lambda variables: (len(variables), sorted(variables)))

    def _obstacle(self, indirect: Any, start: str, end: str, held: set[str], forbidden: set[str]) -> str:
        """If any set blocks every path, so does that of all the observed ancestors."""
        if consequences := (held | self.selected) & forbidden:
            return f"{listed(sorted(consequences))} is held fixed, and is or follows from the outcome. Set it free."
        usable = with_ancestors(indirect, {start, end, *held}) - self.unobserved - forbidden - {start, end}
        trail = open_path(indirect, start, end, usable | held) or [start, end]
        unseen = [node for node in trail[1:-1] if node in self.unobserved]
        cure = f"Measure {listed(unseen)}, or ask for the total effect." if unseen else "Check the arrows."
        return f"With every observed cause held fixed, the path {self._written(trail)} is open. {cure}"

    def direct_effect(self, treatment: str, outcome: str) -> DirectEffectSets:
        """The direct effect's adjustment sets, each as `mediators`, `mediator_outcome_confounders` and `others`."""
        ends = (self._node(treatment), self._node(outcome))
        mediators = self._causal(*ends)[1]
        indirect = self._without([ends])
        sets = self.adjustment_sets(*ends, effect="direct")
        adjustments = [Adjustment.of(variables, indirect, ends, mediators, self.selected) for variables in sets]
        return DirectEffectSets(treatment=ends[0], outcome=ends[1], sets=adjustments)

    def back_door_paths(self, treatment: str, outcome: str, given: Names = None) -> list[str]:
        """The paths into treatment that are open given those variables, up to 50 of them."""
        start = self._node(treatment)
        end = self._node(outcome)
        held = self._nodes(given) | (self.selected - {start, end})
        graph = self._without(self._graph.out_edges(start))
        paths: list[str] = []
        opens = with_ancestors(graph, held)
        trails = [[start]]
        for _ in range(200_000):
            if not trails or len(paths) == MAX_PATHS:
                break
            trail = trails.pop()
            if trail[-1] == end:
                paths.append(self._written(trail))
            else:
                trails += [[*trail, node] for node in next_steps(graph, trail, held, opens) if node not in trail]
        return sorted(paths, key=len)

    def instruments(self, treatment: str, outcome: str, given: Names = None) -> list[str]:
        """Observed variables that move treatment, and reach the outcome only through it, given those variables."""
        import networkx

        start = self._node(treatment)
        end = self._node(outcome)
        held = self._nodes(given) | (self.selected - {start, end})
        cut = self._without(self._graph.out_edges(start))
        candidates = set(self._graph) - self.unobserved - held - networkx.descendants(self._graph, start) - {start, end}
        return sorted(
            z for z in candidates if open_path(self._graph, z, start, held) and not open_path(cut, z, end, held)
        )

    def check(self, treatment: str, outcome: str, covariates: Names, randomised: bool = False) -> None:
        """Refuse covariates that include a mediator or a collider, or that leave a back door open.

        If treatment was `randomised`, it has no back doors.
        """
        import networkx

        start = self._node(treatment)
        end = self._node(outcome)
        held = self._nodes(covariates)
        if hidden := held & self.unobserved:
            raise InputError(
                f"The graph says that {listed(sorted(hidden))} is unobserved, yet it is a covariate. Correct one."
            )
        graph, on_path, forbidden = self._causal(start, end)
        if consequences := self.selected & forbidden:
            raise InputError(
                f"The sample is selected on {listed(sorted(consequences))}, which treatment affects on its way to the "
                "outcome or through it. No covariates undo that: use data on everyone."
            )
        held |= self.selected - {start}
        if mediators := held & on_path:
            node = min(mediators)
            route = (
                networkx.shortest_path(self._graph, start, node) + networkx.shortest_path(self._graph, node, end)[1:]
            )
            raise InputError(
                f"'{node}' is a mediator, on the path {self._written(route)}. Adjusting for it removes part of "
                "the effect: drop it."
            )
        graph.remove_edges_from(list(graph.in_edges(start)) if randomised else [])
        trail = open_path(graph, start, end, held)
        colliders = [
            b
            for a, b, c in zip(trail or [], (trail or [])[1:], (trail or [])[2:], strict=False)
            if graph.has_edge(a, b) and graph.has_edge(c, b)
        ]
        if trail and colliders:
            opener = min(held & ({colliders[0]} | networkx.descendants(graph, colliders[0])))
            kind = "is a collider" if opener == colliders[0] else f"descends from the collider '{colliders[0]}'"
            if opener in self.selected:
                raise InputError(
                    f"The sample is selected on '{opener}', which {kind}. That opens the path {self._written(trail)}. "
                    "Adjust for a variable on that path, or use data on everyone."
                )
            raise InputError(f"'{opener}' {kind}: adjusting for it opens the path {self._written(trail)}. Drop it.")
        if descendants := held & forbidden:
            node = min(descendants)
            via = next(m for m in sorted(on_path, key=lambda m: m != end) if networkx.has_path(self._graph, m, node))
            route = networkx.shortest_path(self._graph, start, via) + networkx.shortest_path(self._graph, via, node)[1:]
            raise InputError(
                f"'{node}' is a collider or other consequence of the effect, by the path {self._written(route)}. "
                "Drop it."
            )
        if trail:
            sets = self.adjustment_sets(start, end)
            cure = (
                f"Adjusting for {listed(sorted(sets[0]), 30)} would do."
                if sets
                else "No observed variables close it: use another design."
            )
            raise InputError(f"The back-door path {self._written(trail)} is open. {cure}")

    def covariate_checks(
        self, treatment: str, outcome: str, covariates: Names, randomised: bool = False
    ) -> list[Check]:
        """As `check`, but for a report: give these to `evidence.with_checks`. A trial need not be in the graph."""
        if randomised and not (outcome in self and treatment in self):
            return []
        self.check(treatment, outcome, [name for name in names(covariates) if name in self], randomised)
        sentences = [say("The covariates suit the causal graph.")]
        if absent := [name for name in names(covariates) if name not in self]:
            sentences.append(say("Not in it, so not checked: {names}.", names=quoted(absent)))
        status: Status = "warning" if absent and not randomised else "ok"
        return [Check(name=term("graph"), status=status, message=together(sentences))]

    def reported(self) -> list[Supplement]:
        return [Supplement(result=self.diagram())]

    def _written(self, trail: Sequence[str]) -> str:
        return trail[0] + "".join(f" {'->' if self._graph.has_edge(a, b) else '<-'} {b}" for a, b in pairwise(trail))

    def diagram(self, highlight: Names = None) -> GraphLayout:
        """The graph laid out for `bi.draw` or `bi.evaluate`, with the variables to `highlight`."""
        import networkx

        marked = self._nodes(highlight)
        places: dict[str, tuple[float, int]] = {}
        for depth, layer in enumerate(networkx.topological_generations(self._graph)):
            pull = {node: [places[parent][0] for parent in self._graph.predecessors(node)] or [0] for node in layer}
            for i, node in enumerate(sorted(layer, key=lambda node: sum(pull[node]) / len(pull[node]))):
                places[node] = (i - (len(layer) - 1) / 2 + 0.15 * (-1) ** depth, depth)
        order = {node: i for i, node in enumerate(places)}
        nodes = [
            GraphNode(name=node, place=place, depth=depth, marked=node in marked, unobserved=node in self.unobserved)
            for node, (place, depth) in places.items()
        ]
        return GraphLayout(nodes=nodes, edges=[(order[a], order[b]) for a, b in self._graph.edges])

    def __repr__(self) -> str:
        return "\n".join(f"{a} -> {b}" for a, b in self._graph.edges)


def _read_edges(edges: str | Iterable[str]) -> Drawn:
    drawn = Drawn()
    for line in re.split(r"[\n;]", edges) if isinstance(edges, str) else edges:
        if not line.strip():
            continue
        pieces = [piece.strip().strip('"') for piece in _ARROW.split(line)]
        variables = pieces[::2]
        arrows = pieces[1::2]
        if not arrows or not all(pieces) or any(re.search("[<>{}]|--|-$", name) for name in variables):
            raise InputError(f"Cannot read the edge '{line.strip()}'. Write it as 'A -> B'.")
        drawn.variables += variables
        drawn.edges += zip(variables, arrows, variables[1:], strict=False)
    return drawn
