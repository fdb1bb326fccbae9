"""Terms keep their exact values through every simplification, and Z3 gives them the same."""

from hypothesis import given, settings
from hypothesis import strategies as st

from revizor_rtl.models.isa.spec.expressions import arithmetic
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.content import Content
from revizor_rtl.oracles.software.symbolic.smt import Smt
from revizor_rtl.oracles.software.symbolic.terms import MASK, Origin
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

RANGES = {"x": (0, MASK), "y": (0, MASK), "byte": (0, 255), "base": (0x5000_0040, 0x5000_007F)}
WORDS = st.sampled_from([0, 1, 2, 3, 4, 8, 24, 31, 0xFF, 0xFF00, 1 << 31, MASK - 3, MASK])
WORDS |= st.integers(0, MASK)
BINARY = [op for op in t.OPERATORS if op not in ("ite", "shared")] + ["add", "and", "or"] * 3
TREES = st.recursive(
    WORDS | st.sampled_from(list(RANGES)) | st.sampled_from(list(RANGES)),
    lambda tree: (
        st.tuples(st.sampled_from(BINARY), tree, tree) | st.tuples(st.just("ite"), tree, tree, tree)
    ),
    max_leaves=12,
)
VALUES = st.fixed_dictionaries(
    {
        name: WORDS.map(lambda v, lo=lo, hi=hi: lo + v % (hi - lo + 1))
        for name, (lo, hi) in RANGES.items()
    }
)
SMT = Smt()


def build(tree, leaf):
    if not isinstance(tree, tuple):
        return leaf(tree) if isinstance(tree, str) else tree
    op, *args = tree[0], *(build(child, leaf) for child in tree[1:])
    if op in ("shl", "lshr", "ashr"):
        args[1] = t.and_(args[1], 31)
    if op == "ite":
        args[0] = t.and_(args[0], 1)
    return t.OPERATORS[op](*args)


def variable(name):
    return t.variable(Origin(name), *RANGES[name])


@given(TREES, VALUES)
@settings(max_examples=1500)
def test_simplifying_keeps_the_value_and_ranges_hold(tree, values):
    term = build(tree, variable)
    valuation = Valuation({(Origin(name), 0): value for name, value in values.items()})
    assert valuation(term) == build(tree, values.get)
    for part in t.postorder([term]):
        assert part.lo <= valuation(part) <= part.hi
        assert not valuation(part) & ~part.bits


@given(TREES, VALUES)
@settings(max_examples=300)
def test_z3_gives_the_same_value(tree, values):
    given_values = [t.eq(variable(name), value) for name, value in values.items()]
    term, expected = build(tree, variable), build(tree, values.get)
    assert SMT.solve([*given_values, t.ne(term, expected)], 60) is None
    assert SMT.solve([*given_values, t.eq(term, expected)], 60) is not None


def test_z3_and_the_constant_rules_agree_on_the_corners_of_arithmetic():
    x, y, corners = variable("x"), variable("y"), (0, 1, 7, 1 << 31, MASK - 6, MASK)
    for op, rule in ((op, arithmetic(32)[op]) for op in t.COSTLY):
        for a in corners:
            for b in corners:
                wrong = t.ne(t.OPERATORS[op](x, y), rule(a, b))
                assert SMT.solve([t.eq(x, a), t.eq(y, b), wrong], 60) is None, (op, a, b)


@given(
    st.lists(st.tuples(st.integers(0, 40), st.binary(max_size=12)), max_size=4), st.integers(0, 56)
)
def test_content_is_its_segments(segments, address):
    flat = bytearray(64)
    for at, content in segments:
        flat[at : at + len(content)] = content
    expected = int.from_bytes(flat[address : address + 4], "little")
    assert Content(segments).read(address, 4, aligned=False) == expected
    wrong = t.ne(Content(segments).read(variable("byte"), 4, aligned=False), expected)
    assert SMT.solve([t.eq(variable("byte"), address), wrong], 60) is None


def test_the_second_execution_shares_all_that_is_public():
    public = t.mul(variable("x"), variable("y"))
    mixed = t.xor(public, t.variable(Origin("key", secret=True)))
    twin = t.Twins()
    assert twin(public) is public
    assert twin(mixed) is not mixed and twin(mixed).args[0] is public
