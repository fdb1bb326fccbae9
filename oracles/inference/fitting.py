"""Z3's optimiser chooses the most precise contract that explains every pair seen to differ."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import z3

from revizor_rtl.contracts.contract import Atom, Source
from revizor_rtl.oracles.inference.evidence import VIEWS, Guesses, Reason
from revizor_rtl.support.errors import ToolError

_PAIR = 16
_DATA = (Source.RS1, Source.RS2, Source.RESULT)


class Fit(NamedTuple):
    atoms: frozenset[Atom] = frozenset()  # as in reasons
    guesses: Guesses = frozenset()

    def explains(self, reasons: Iterable[Reason]) -> bool:
        return any(atom in self.atoms and guesses <= self.guesses for atom, guesses in reasons)


def rank(atom: Atom) -> int:
    return VIEWS[atom.source].index((atom.property, atom.mask))


def _order(atom: Atom) -> tuple[object, ...]:
    return atom.source, atom.of, rank(atom)


def _strongest(demands: Iterable[frozenset[Reason]]) -> list[frozenset[Reason]]:
    """Whatever explains a pair also explains one that has the same reasons and more."""
    kept: list[frozenset[Reason]] = []
    for demand in sorted(dict.fromkeys(demands), key=len):
        if not any(other <= demand for other in kept):
            kept.append(demand)
    return kept


def fit(differing: Collection[frozenset[Reason]], alike: Mapping[Atom, int]) -> Fit:
    """An atom costs the pairs that it tells apart though they looked `alike`, and a little more.

    An operand gets one atom at most: several weak ones could fit any sample, and describe nothing.
    A guess needs a pair that nothing sequential explains. A value that leaks passes through other
    instructions on its way, so those that never leak by themselves are blamed last.
    """
    transient = [demand for demand in differing if all(reason.guesses for reason in demand)]
    earned = frozenset[str]().union(*(reason.guesses for one in transient for reason in one))
    demands = _strongest(frozenset(r for r in one if r.guesses <= earned) for one in differing)
    context = z3.Context()
    optimiser = z3.Optimize(ctx=context)
    atoms = sorted({reason.atom for demand in demands for reason in demand}, key=_order)
    has = {key: z3.Bool(str(n), context) for n, key in enumerate([*atoms, *sorted(earned)])}

    for demand in demands:
        ways = sorted(demand, key=lambda reason: (_order(reason.atom), sorted(reason.guesses)))
        optimiser.add(z3.Or([z3.And([has[k] for k in (a, *sorted(g))]) for a, g in ways]))
    for source, mnemonic in dict.fromkeys((atom.source, m) for atom in atoms for m in atom.of):
        rivals = (has[atom] for atom in atoms if atom.source is source and mnemonic in atom.of)
        optimiser.add(z3.AtMost(*rivals, 1))

    blamed = [{reason.atom.of for reason in demand if not reason.guesses} for demand in differing]
    alone = {places.pop() for places in blamed if len(places) == 1}
    costs = {atom: _PAIR * alike.get(atom, 0) + 1 + rank(atom) for atom in atoms}
    last_resort = sum(costs.values())
    for atom, cost in costs.items():
        may_only_feed = atom.source in _DATA and atom.of not in alone
        optimiser.add_soft(z3.Not(has[atom]), cost + last_resort * may_only_feed)
    for guess in sorted(earned):
        optimiser.add_soft(z3.Not(has[guess]), _PAIR)

    if optimiser.check() != z3.sat:
        raise ToolError(f"Z3 could not fit a contract: {optimiser.reason_unknown()}")
    model = optimiser.model()
    kept = {key for key, variable in has.items() if z3.is_true(model.eval(variable, True))}
    return Fit(frozenset(atoms).intersection(kept), earned.intersection(kept))
