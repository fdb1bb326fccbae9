"""The product program in Boogie's language.

Each loop is a procedure whose preconditions are its invariants, and going round it is a call. So
control flow need not be reducible, and Houdini's inference of contracts applies.
"""

from collections.abc import Container, Iterable, Iterator, Sequence

from revizor_rtl.oracles.software.proof.graph import Edge, Graph, Node, is_local
from revizor_rtl.oracles.software.proof.slicing import Slice
from revizor_rtl.oracles.software.proof.theories import Theory
from revizor_rtl.oracles.software.symbolic.terms import Term, Word, postorder

_LEAVES = ("variable", "element")


class Product:
    """No name from the user's program goes into the text."""

    def __init__(
        self, graph: Graph, part: Slice, candidates: Sequence[tuple[Node, Word]], theory: Theory
    ) -> None:
        self._graph, self._slice, self._theory = graph, part, theory
        self.candidates = candidates
        self.obligations: dict[str, int] = {}  # the number of each, by what its failure means
        self.procedures = 1 + len(graph.loops)
        self._names: dict[object, str] = {}
        self._constants: dict[str, Term] = {}
        self._locals: dict[str, str] = {}  # each one's type

    def text(self, kept: Container[int] | None = None) -> str:
        """With the candidates for Houdini to choose from, or else with those in `kept` as facts."""
        lines = [f"axiom {self._inline(premise)};" for premise in self._graph.world.premises]
        for head in (self._graph.entry, *self._graph.loops):
            requirements = []
            for number, (node, guess) in enumerate(self.candidates):
                if node is head and kept is None:
                    lines.append(f"const {{:existential true}} candidate{number}: bool;")
                    requirements.append(f"  requires candidate{number} ==> {self._inline(guess)};")
                elif node is head and kept is not None and number in kept:
                    requirements.append(f"  requires {self._inline(guess)};")
            lines += self._procedure(head, requirements)
        for name, term in self._constants.items():
            kind, _, bound = self._type(name, term).partition(" where ")
            lines += [f"const {name}: {kind};", f"axiom {bound or 'true'};"]
        return "\n".join([*self._theory.prelude, *lines, ""])

    def _procedure(self, head: Node, requirements: list[str]) -> list[str]:
        self._locals, body, region = {}, [], [head]
        parameters = [self._leaf(term) for term in self._slice.parameters(head)]
        for node in region:
            labels = [f"edge{node.number}_{way}" for way in range(len(node.edges))]
            body.append(f"node{node.number}: goto {', '.join(labels)};")
            for label, edge in zip(labels, node.edges, strict=True):
                body += [f"{label}:", *(f"  {line}" for line in self._edge(edge))]
                if edge.target and edge.target not in (*region, *self._graph.loops):
                    region.append(edge.target)

        signature = ", ".join(f"{name}: {self._locals.pop(name)}" for name in parameters)
        body[:0] = [f"  var {name}: {kind};" for name, kind in self._locals.items()]
        return [f"procedure loop{head.number}({signature})", *requirements, "{", *body, "}"]

    def _edge(self, edge: Edge) -> Iterator[str]:
        theory, opaque = self._theory, self._slice.opaque[edge]
        theory.lowered = {}
        for condition, failure in edge.statements:
            yield from self._compute([condition], opaque)
            if failure:
                number = self.obligations.setdefault(failure, len(self.obligations))
                yield f'assert {{:msg "obligation {number} fails"}} {theory.truth(condition)};'
            else:
                yield f"assume {theory.truth(condition)};"

        assignments = self._slice.assignments(edge)
        yield from self._compute((value for _, value in assignments), opaque)
        values = [(theory.truth if x.hi == 1 else theory.word)(value) for x, value in assignments]
        if edge.target is None:
            yield "return;"
        elif edge.target in self._graph.loops:
            yield f"call loop{edge.target.number}({', '.join(values)}); return;"
        else:
            for (term, _), value in zip(assignments, values, strict=True):
                yield f"{self._leaf(term)} := {value};"
            yield f"goto node{edge.target.number};"

    def _compute(self, roots: Iterable[Word], opaque: set[Term]) -> Iterator[str]:
        """A local for each term. One that is never assigned is arbitrary, anew in each call."""
        lowered = self._theory.lowered
        for term in postorder(roots, lowered, lambda term: term not in opaque):
            name = f"t{len(self._locals)}"
            if term.op in _LEAVES:
                lowered[term] = self._leaf(term), term.hi == 1
            elif term in opaque:
                self._locals[name], lowered[term] = self._type(name, term), (name, term.hi == 1)
            else:
                expression, is_boolean = self._theory.operation(term)
                self._locals[name] = "bool" if is_boolean else self._theory.sort
                lowered[term] = name, is_boolean
                yield f"{name} := {expression};"

    def _inline(self, condition: Word) -> str:
        self._theory.lowered = lowered = {}
        for term in postorder([condition]):
            is_leaf = term.op in _LEAVES
            lowered[term] = (
                (self._leaf(term), term.hi == 1) if is_leaf else self._theory.operation(term)
            )
        return self._theory.truth(condition)

    def _leaf(self, term: Term) -> str:
        """An input is a constant, and a variable of a node or of an edge is a local."""
        name = self._names.setdefault(term.args, f"v{len(self._names)}")
        if term.op == "variable" and is_local(term.args[0]):
            self._locals[name] = self._type(name, term)
        else:
            self._constants[name] = term
        return name

    def _type(self, name: str, term: Term) -> str:
        theory = self._theory
        return "bool" if term.hi == 1 else f"{theory.sort} where {theory.at_most(name, term.hi)}"
