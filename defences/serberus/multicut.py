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
    network, cuts = _Network(edges), [set[int]() for _ in demands]
    for _ in range(_ROUNDS):
        before = list(cuts)
        for number, demand in enumerate(demands):
            cuts[number] = set()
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
        self._capacities = [capacity for edge in edges for capacity in (edge.weight, 0)]
        self._arcs: dict[int, list[tuple[int, int]]] = {}  # an edge's two are 2n and 2n + 1
        for number, (tail, head, _) in enumerate(edges):
            self._arcs.setdefault(tail, []).append((2 * number, head))
            self._arcs.setdefault(head, []).append((2 * number + 1, tail))

    def cut(self, demand: Demand, removed: Collection[int]) -> set[int]:
        """By Ford and Fulkerson's method."""
        (sources, sinks), left, flows = demand, list(self._capacities), False
        for number in removed:
            left[2 * number] = 0
        while True:
            came: dict[int, tuple[int, int] | None] = dict.fromkeys(sources)
            queue, end = list(sources), None
            for node in queue:
                if node in sinks:
                    end = node
                    break
                for arc, other in self._arcs.get(node, ()):
                    if left[arc] and other not in came:
                        came[other] = arc, node
                        queue.append(other)
            if end is None:
                break
            path, flows = [], True
            while step := came[end]:
                path.append(step[0])
                end = step[1]
            flow = min(left[arc] for arc in path)
            for arc in path:
                left[arc] -= flow
                left[arc ^ 1] += flow
        leaving = (
            arc for node in came for arc, head in self._arcs.get(node, ()) if head not in came
        )
        return {arc // 2 for arc in leaving if not arc & 1}.difference(removed) if flows else set()
