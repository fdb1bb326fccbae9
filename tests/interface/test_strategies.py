"""The Hypothesis strategies, as a team's own suite would use them."""

from helpers import write
from hypothesis import Phase, find, given, settings

import revizor_rtl
from revizor_rtl.strategies import input_pairs, programs


@settings(max_examples=8)
@given(programs())
def test_a_program_runs_as_it_is(program):
    result = revizor_rtl.run(write("p.s", program), "isa", registers={"a0": -1, "s1": 99})
    assert (result["trap"], result["instructions"] > 0) == (None, True)


@settings(max_examples=30)
@given(input_pairs("ct-seq", "picorv32", parameters={"BARREL_SHIFTER": 1}))
def test_a_design_that_keeps_its_contract_passes(pair):
    assert pair.a != pair.b
    assert pair.leak() is None


@settings(max_examples=3)
@given(input_pairs("libra-strong", program_size=8))
def test_a_contract_brings_its_design_and_its_profile(pair):
    assert pair.leak() is None


def test_a_leak_is_found_and_can_be_kept():
    pairs = input_pairs("ct-seq", "picorv32", exclude=["load", "store"])
    search = settings(max_examples=500, phases=[Phase.generate])
    pair = find(pairs, lambda pair: pair.leak(), settings=search)
    assert pair.leak().startswith("sequential:shift:amount: ") and "main:" in repr(pair)
    assert revizor_rtl.reproduce(pair.save("case"))["verdict"] == "violation"
