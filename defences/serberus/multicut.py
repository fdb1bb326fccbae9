"""The heuristic for a minimum directed multicut, of the paper's appendix A.7."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

UNCUTTABLE = 1 << 200
_ROUNDS = 3


class Edge(NamedTuple):
    tail: int
    head: int
    weight: int = UNCUTTABLE


Demand = tuple[Collection[int], Collection[int]]
"""No path may lead from one of the first nodes to one of the second."""


def multicut(edges: Sequence[Edge], demands: Sequence[Demand]) -> set[int]:
    """Edges go by their numbers. Each demand in turn gets its best cut, given the others' cuts."""
    network, cuts = _Network(edges), [frozenset[int]() for _ in demands]
    for _ in range(_ROUNDS):
        before = list(cuts)
        for number, demand in enumerate(demands):
            cuts[number] = frozenset()
            cuts[number] = network.cut(demand, set[int]().union(*cuts))
        if cuts == before:
            break
    # One demand's new cut may have dropped an edge that another relied on.
    chosen = set[int]().union(*cuts)
    for demand in demands:
        chosen |= network.cut(demand, chosen)
    return chosen


class _Network:
    def __init__(self, edges: Sequence[Edge]) -> None:
        self._edges = edges
        self._leaving: dict[int, list[int]] = {}
        self._entering: dict[int, list[int]] = {}
        for number, (tail, head, _) in enumerate(edges):
            self._leaving.setdefault(tail, []).append(number)
            self._entering.setdefault(head, []).append(number)
        self._minimum = cache(self._minimum_cut)

    def cut(self, demand: Demand, removed: set[int]) -> frozenset[int]:
        """A flow is costly, so it is found only on the few edges between the demand's ends."""
        sources, sinks = map(frozenset, demand)
        ahead = self._reached(sources, self._leaving, 1, lambda number: number not in removed)
        between = self._reached(sinks, self._entering, 0, ahead.__contains__)
        return between and self._minimum(between, sources, sinks)

    def _reached(
        self,
        starts: Collection[int],
        at: dict[int, list[int]],
        end: int,
        is_open: Callable[[int], bool],
    ) -> frozenset[int]:
        found, nodes, pending = [], set(starts), list(starts)
        for node in pending:
            for number in filter(is_open, at.get(node, ())):
                found.append(number)
                if (other := self._edges[number][end]) not in nodes:
                    nodes.add(other)
                    pending.append(other)
        return frozenset(found)

    def _minimum_cut(
        self, numbers: frozenset[int], sources: frozenset[int], sinks: frozenset[int]
    ) -> frozenset[int]:
        """That nearest to the sources. networkx's is nearest to the sink, so all is reversed."""
        import networkx  # it takes as long to import as all else

        edges = {number: self._edges[number] for number in numbers}
        graph: networkx.DiGraph[int | str] = networkx.DiGraph()
        graph.add_edges_from((x.head, x.tail, {"capacity": x.weight}) for x in edges.values())
        graph.add_edges_from([(node, "sources") for node in sources if node in graph])
        graph.add_edges_from([("sinks", node) for node in sinks if node in graph])
        method = networkx.flow.edmonds_karp
        _, (_, near) = networkx.minimum_cut(graph, "sinks", "sources", flow_func=method)
        return frozenset(n for n, x in edges.items() if x.tail in near and x.head not in near)
