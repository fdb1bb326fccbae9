"""The part of a graph that its obligations depend on. Most of cryptography is not in it."""

from revizor_rtl.oracles.software.proof.graph import Edge, Graph, Node, Variable
from revizor_rtl.oracles.software.proof.state import Location, variables
from revizor_rtl.oracles.software.symbolic.solver import frontier
from revizor_rtl.oracles.software.symbolic.terms import Term, Word


class Slice:
    """An edge keeps about `budget` of its deep terms. What lies below them may have any value."""

    def __init__(self, graph: Graph, budget: int) -> None:
        self._twin = graph.world.twin
        self.live: dict[Node, dict[Location, Variable]] = {node: {} for node in graph.nodes}
        self.opaque: dict[Edge, set[Term]] = {}
        changed = True
        while changed:
            changed = False
            for node in reversed(graph.nodes):
                graph.world.limits.time_left()
                for edge in node.edges:
                    roots = [statement.condition for statement in edge.statements]
                    roots += (value for _, value in self.assignments(edge))
                    self.opaque[edge] = frontier(roots, budget)
                    needed = variables(roots, self.opaque[edge])
                    for location, variable in node.variables.items():
                        if variable.term.args[0] in needed and location not in self.live[node]:
                            self.live[node][location], changed = variable, True

    def parameters(self, node: Node) -> list[Term]:
        """A node's variables, in both executions."""
        both = self._twin.both(variable.term for variable in self.live[node].values())
        return [term for term in both if isinstance(term, Term)]

    def assignments(self, edge: Edge) -> list[tuple[Term, Word]]:
        """The values that an edge gives to the parameters of its target."""
        if edge.target is None:
            return []
        values: dict[Word, Word] = {}
        for location, variable in self.live[edge.target].items():
            value = edge.value(location, variable)
            values |= {self._twin(variable.term): self._twin(value), variable.term: value}
        return [(term, values[term]) for term in self.parameters(edge.target)]
