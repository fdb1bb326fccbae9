"""`infer` recovers what the cores' manuals say, and its contracts work in the other commands."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from helpers import loaded_model, target, undocumented, values, write
from hypothesis import given
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl.contracts.contract import Atom, Contract, Property, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.fuzzer.infer.probing import Probe, Prober, _with_word_changed
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.oracles.inference.evidence import FINEST, VIEWS, Reason, separating
from revizor_rtl.oracles.inference.fitting import fit

SLOW = {"RV32M": 1}


def infer(design, executions=5000, **options):
    options = {"observers": ["timing"], "seed": 1, "output": "c.yaml"} | options
    report = revizor_rtl.infer(design, executions=executions, **options)
    return report, {f"{' '.join(atom['of'])}: {atom['text']}" for atom in report["atoms"]}


def only(names):
    return {"include": [names], "exclude": ["alu,shift,multiply,division,load,store,branch,jump"]}


def test_ibex_s_slow_multiplier_from_inference_to_a_leak_on_the_rtl():
    report, exposed = infer("ibex", 20_000, parameters=SLOW)
    assert report["verdict"] == "survived"
    assert exposed == {
        ": the path",
        "branch: its outcome",
        "lw sw: whether its address is a multiple of 4",
        "lh lhu sh: the low 2 bits of its address",
        "division: whether rs2 is zero",
        "mul: the bit length of rs2",
    }
    classes = {row["instructions"]: row["cycles"] for row in report["classes"]}
    assert (classes["mulh", "mulhsu", "mulhu"], classes["division",]) == (32, 36)
    assert "evidence and not proof" in load_contract("c.yaml").description
    for atom in report["atoms"]:
        assert revizor_rtl.reproduce(atom["witness"])["verdict"] == "violation"
        assert revizor_rtl.reproduce(atom["witness"], contract="c.yaml")["verdict"] == "none"

    file = write("p.c", "unsigned square(unsigned key) { return key * key; }")
    policy = {"secret": ["a0"], "entry": "square"}
    assert revizor_rtl.check(file, "ct-seq", **policy)["verdict"] == "secure"
    (leak,) = revizor_rtl.check(file, "c.yaml", **policy)["leaks"]
    assert leak["instruction"].startswith("mul")
    options = {"parameters": SLOW, "programs": 5, "seed": 1, **policy}
    (finding,) = revizor_rtl.fuzz("c.yaml", "ibex", file=file, **options)["findings"]
    assert finding["signature"] == "software:sequential:multiply:square"


def test_the_barrel_shifter_hides_shift_amounts():
    _, exposed = infer("picorv32", 1000, **only("sll,srl,sra"))
    assert exposed == {"sll srl sra: the low 5 bits of rs2"}
    assert not infer("picorv32", 1000, parameters={"BARREL_SHIFTER": 1}, **only("sll,srl,sra"))[1]


def test_a_timeout_ends_even_the_first_round():
    report, _ = infer("picorv32", timeout=0.1, jobs=1)
    assert (report["verdict"], report["executions"] < 1000) == ("inconclusive", True)
    assert "time ran out" in load_contract("c.yaml").description


def test_an_execution_clause_is_inferred():
    report, _ = infer("baseline", 2000, observers=["bus"], **only("lw,andi,add,addi,blt"))
    (clause,) = report["clauses"]
    assert (report["verdict"], clause["clause"]) == ("survived", "cond")
    keys = [*report, *clause, *report["atoms"][0], *report["classes"][0]]
    assert undocumented("reference/json.md", keys) == []
    assert revizor_rtl.reproduce(clause["witness"])["findings"][0]["cause"] == "pht"


def prober(design):
    chosen = target(design)
    return Prober(Recipe(chosen, FINEST, Features.of(chosen.design), 1))


def test_a_campaign_s_programs_refute_a_candidate_that_lacks_an_atom():
    one, candidate = prober("picorv32"), load_contract("ct-seq")  # shifts leak their amounts
    samples = [one.probe(Probe(number, candidate)) for number in range(3, 80, 4)]
    found = [evidence for sample in samples for evidence in sample.differing if evidence.refutes]
    assert any("sll" in reason.atom.of for evidence in found for reason in evidence.reasons)


def test_inputs_are_drawn_without_tracing_every_nested_wrong_path(monkeypatch):
    nestings, run = set(), Model.run
    monkeypatch.setattr(Model, "run", lambda *given: nestings.add(given[1].nesting) or run(*given))
    one, deep = prober("no-spec"), replace(FINEST, execution=load_contract("ct-cond").execution)
    for number in range(3):
        one.probe(Probe(number, replace(deep, window=16, nesting=16)))
    assert nestings and max(nestings) <= 2


def test_a_design_that_computes_wrongly_gets_no_contract():
    design = write("d.toml", 'extends = "picorv32"\nisa.misaligned = "allow"')
    with pytest.raises(revizor_rtl.ToolError, match="does not compute what the ISA model does"):
        infer(design, **only("lw"))
    assert not Path("c.yaml").exists()


def test_an_atom_shows_in_python_what_it_does_on_the_model():
    model, image = loaded_model("add a0, a0, a1")
    atoms = [Atom(Source.RS2, ("add",), *view) for views in VIEWS.values() for view in views]

    @given(st.integers(0, (1 << 32) - 1), st.sampled_from(atoms))
    def run(value, atom):
        (seen,) = model.inspect(Contract("", (atom,)), image.pack_input(values(a1=value))).trace
        assert seen.value == atom.of_value(value, 32, 32)

    run()


def test_the_fit_is_the_cheapest_that_explains_every_pair():
    zero, length, whole = (
        Atom(Source.RS2, ("div",), one)
        for one in (Property.ZERO, Property.BIT_LENGTH, Property.VALUE)
    )
    feeding, address = Atom(Source.RS1, ("add",), Property.ZERO), Atom(Source.ADDRESS, ("lw",))
    alike = Counter({length: 40, whole: 90, address: 500})

    def fitted(*pairs):
        return fit([frozenset(map(Reason, atoms)) for atoms in pairs], alike).atoms

    assert fitted([zero, length, whole]) == {zero}
    assert fitted([zero, length, whole], [length, whole]) == {length}
    assert fitted([zero, whole], [length, whole]) == {whole}
    assert fitted([feeding, address]) == {address}
    assert fitted([feeding, address], [feeding]) == {feeding}
    transient = Reason(address, frozenset(["cond"]))
    assert fit([frozenset([Reason(whole), transient])], alike) == ({whole}, frozenset())
    assert fit([frozenset([transient])], alike) == ({address}, {"cond"})


def test_on_rv64_a_difference_in_the_upper_half_has_its_reasons():
    isa, model = Isa.parse("rv64im"), Model()
    program = load_program(write("p.s", "divu a0, a0, a1"), isa=isa)
    model.load(image := link(program, Machine(isa=isa)))
    traces = (
        model.inspect(FINEST, image.pack_input(Input({10: x}))).trace for x in (1, 1 | 1 << 40)
    )
    views = {(atom.property, atom.mask) for atom in separating(image, *traces)}
    assert views == {(name, 0xFFFF_FFFF) for name in ("bit-length", "weight", "value")}


def test_a_rule_on_the_bits_set_is_tried_with_a_far_shorter_word_that_has_as_many():
    packed, random = (0xF0F0_F0F0).to_bytes(4, "little"), Random(1)
    words = {int.from_bytes(_with_word_changed(packed, [0], random), "little") for _ in range(100)}
    assert min(word.bit_length() for word in words if word.bit_count() == 16) == 16
