"""The heuristic for a minimum directed multicut, of the paper's appendix A.7."""

from collections.abc import Collection, Sequence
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
    cuts = [set[int]() for _ in demands]
    for _ in range(_ROUNDS):
        before = list(cuts)
        for number, demand in enumerate(demands):
            cuts[number] = set()
            cuts[number] = _cut(edges, demand, set[int]().union(*cuts))
        if cuts == before:
            break
    # One demand's new cut may have dropped an edge that another relied on.
    chosen = set[int]().union(*cuts)
    for demand in demands:
        chosen |= _cut(edges, demand, chosen)
    return chosen


def _cut(edges: Sequence[Edge], demand: Demand, removed: Collection[int]) -> set[int]:
    """Of the minimum cuts, the one nearest to the sources."""
    import networkx  # it takes as long to import as all else

    left = {number: edge for number, edge in enumerate(edges) if number not in removed}
    # networkx gives the cut nearest to the sink, so every edge is turned round.
    graph: networkx.DiGraph[int | str] = networkx.DiGraph()
    graph.add_edges_from((head, tail, {"capacity": weight}) for tail, head, weight in left.values())
    graph.add_edges_from((node, "sources") for node in demand[0])
    graph.add_edges_from(("sinks", node) for node in demand[1])
    method = networkx.flow.edmonds_karp
    flow, (_, reached) = networkx.minimum_cut(graph, "sinks", "sources", flow_func=method)
    if not flow:
        return set()
    return {n for n, edge in left.items() if edge.tail in reached and edge.head not in reached}
