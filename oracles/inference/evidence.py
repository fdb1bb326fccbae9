"""The atoms and execution clauses that would each tell a pair of inputs apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, zip_longest
from typing import NamedTuple

from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import ALL_BITS, PAGE_BITS, Atom, Contract, Property, Source
from revizor_rtl.models.isa.emulator.model import Model, Observation
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec
from revizor_rtl.oracles.hardware.equivalence import Relation, compare

PATH = Atom(Source.PC)
_COMPUTING = ("alu", "shift", "multiply", "division", "branch")
FINEST = Contract(
    "finest",
    (
        PATH,
        Atom(Source.OUTCOME),
        Atom(Source.ADDRESS),
        Atom(Source.RS1, _COMPUTING),
        Atom(Source.RS2, (*_COMPUTING, "store", "atomic")),
        Atom(Source.RESULT, ("load", "atomic")),
    ),
)
"""Every atom that can be inferred shows some part of what this does."""

_WHOLE, _WIDE_SHIFT = (Property.VALUE, ALL_BITS), 63
_OF_VALUES = (
    *((one, ALL_BITS) for one in (Property.ZERO, Property.SIGN, Property.ALIGNMENT)),
    (Property.VALUE, 31),
    (Property.VALUE, _WIDE_SHIFT),
    *((one, ALL_BITS) for one in (Property.BIT_LENGTH, Property.WEIGHT)),
    _WHOLE,
)
_LINE, _WORD = (Property.LINE, ALL_BITS), (Property.VALUE, ALL_BITS - 3)
_PAGE = Property.VALUE, PAGE_BITS
_OF_ADDRESSES = (Property.ZERO, 3), (Property.ALIGNMENT, ALL_BITS), _PAGE, _LINE, _WORD, _WHOLE
VIEWS = dict.fromkeys((Source.RS1, Source.RS2, Source.RESULT), _OF_VALUES)
VIEWS |= {Source.ADDRESS: _OF_ADDRESSES, Source.OUTCOME: (_WHOLE,), Source.PC: (_WHOLE,)}
"""The property and the mask of each atom that a source may have. The least telling come first."""

Guesses = frozenset[str]
"""Execution clauses. A jump's has its targets too, as in `btb any`, if they are not the fewest."""

_NEAR = [frozenset([str(clause)]) for clause in all_clauses()]
_FAR = [frozenset(["rsb", "rsb call-sites"]), frozenset(["btb", "btb any"])]
_FAR.append(frozenset(["rsb", "rsb call-sites", "rsb any"]))


class Reason(NamedTuple):
    """An atom, and the guesses that a contract needs to get to it."""

    atom: Atom
    guesses: Guesses = frozenset()


def speculating(
    contract: Contract, guesses: Guesses, core: SpeculationSpec, passes_fences: bool
) -> Contract:
    if not guesses:
        return contract
    return replace(
        contract,
        execution=frozenset(clause for clause in all_clauses() if clause in guesses),
        window=core.window,
        nesting=core.nesting,
        passes_fences=passes_fences,
        btb_targets="any" if "btb any" in guesses else "address-taken",
        rsb_targets="any"
        if "rsb any" in guesses
        else "call-sites"
        if "rsb call-sites" in guesses
        else "caller",
    )


@cache
def _atoms(mnemonic: str, source: Source) -> list[Atom]:
    """Branches share a predictor, loads a cache, and an overlap takes two accesses of any kind.

    So those atoms go for whole classes: a pair that shows each member to need one is too rare.
    """
    own = GROUPS[OPERATIONS[mnemonic].group]
    scopes = {_WHOLE: own} if source is Source.OUTCOME else {}
    if source is Source.ADDRESS:
        plain = GROUPS["load"] + GROUPS["store"]
        scopes = {_LINE: own} | dict.fromkeys(
            (_PAGE, _WORD, _WHOLE), plain if mnemonic in plain else own
        )
    return [Atom(source, scopes.get(view, (mnemonic,)), *view) for view in VIEWS[source]]


def separating(image: Image, a: Sequence[Observation], b: Sequence[Observation]) -> set[Atom]:
    """For two traces under `FINEST`. Once they part, all values differ and none is the reason."""
    found: set[Atom] = set()
    sizes, turn = (image.machine.line_bytes, image.isa.xlen), list[Atom]()
    has_paging = image.cast is not None and image.cast.has_paging
    lacking = [PAGE_BITS] * (not has_paging) + [_WIDE_SHIFT] * (image.isa.xlen == 32)
    for x, y in zip_longest(a, b):
        if x == y:
            turn = turn if x.source is not Source.PC else []
            continue
        if x is None or y is None or (x.pc, x.source, x.depth) != (y.pc, y.source, y.depth):
            return {PATH, *turn}
        if (mnemonic := image.instruction_at(x.pc).op) in OPERATIONS:
            atoms = [o for o in _atoms(mnemonic, x.source) if o.mask not in lacking]
            found.update(
                o for o in atoms if o.of_value(x.value, *sizes) != o.of_value(y.value, *sizes)
            )
            turn = atoms if x.source is Source.OUTCOME else turn
    return found


def transient_reasons(
    model: Model,
    image: Image,
    core: SpeculationSpec,
    pair: Sequence[bytes],
    known: Guesses,
    hasty: bool,
    passes_fences: bool,
) -> frozenset[Reason]:
    """On the wrong paths of the fewest guesses that show anything. With `hasty`, of one guess.

    If nothing else does, they are added to those that are `known` to be needed.
    """

    def under(options: Iterable[Guesses]) -> Iterator[Reason]:
        for guesses in options:
            relation, settled = compare(
                model, speculating(FINEST, guesses, core, passes_fences), bounds, *pair
            )
            if relation is Relation.SEPARATED:
                traces = [model.inspect(settled, packed).trace for packed in pair]
                wrong = ([event for event in trace if event.depth] for trace in traces)
                yield from (Reason(atom, guesses) for atom in separating(image, *wrong))

    bounds = SpeculationSpec(window=core.window, nesting=min(core.nesting, 4))
    two = [first | second for first, second in combinations(_NEAR, 2)]
    for options in [_NEAR, *[two, _FAR, [known | one for one in _NEAR + _FAR]] * (not hasty)]:
        if found := frozenset(under(options)):
            return found
    return frozenset()
