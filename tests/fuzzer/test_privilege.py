"""Programs with actors: the contract ct-ni, interrupts, bus errors, and what findings say."""

import json
from pathlib import Path

import pytest
from helpers import assemble, revizor, target, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import dump_contract, load_contract
from revizor_rtl.fuzzer.campaign.plan import Settings, make_plan
from revizor_rtl.fuzzer.findings.minimiser import cast
from revizor_rtl.fuzzer.generator.actors import ACTORS
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.elf import read_elf
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.table import GROUPS
from revizor_rtl.models.rtl.mutants import builtin_mutants
from revizor_rtl.models.rtl.sim.environment import Environment
from revizor_rtl.models.rtl.sim.simulator import Simulator

MUTANTS = builtin_mutants()
DATA = """
.data
.balign 4096
.size owner.data, 128
owner.data: .zero 128
.balign 4096
observer.data: .zero 128
"""
TRANSMIT = "andi a0, a0, 0x60; add a0, a0, gp; lw zero, 0(a0)"
FORBIDDEN = f"la t0, owner.data; lw a0, 4(t0); {TRANSMIT}"


def actors(owner="", observer="", data=DATA):
    return (
        f"actor.owner.supervisor: {owner}; ecall; ret\nactor.observer.user: {observer}; ret{data}"
    )


def separates(contract, text, place="owner.data", offset=4):
    """Whether the contract tells apart two inputs that differ in one byte, or one register."""
    image, model = link(assemble(text), Machine(), ("owner.data", "observer.data")), Model()
    model.load(image)
    other = Input({place: 0x40}) if place in range(32) else None
    other = other or Input({}, {place: bytes(offset) + b"\x40" + bytes(127 - offset)})
    a, b = model.run(load_contract(contract), [image.pack_input(x) for x in (Input(), other)])
    assert a.status == b.status == 0
    return a.trace != b.trace


@pytest.mark.parametrize(
    ("contract", "text", "place", "offset", "expected"),
    [
        ("ct-ni", actors(), "observer.data", 4, True),
        ("ct-seq", actors(), "observer.data", 4, False),
        ("ct-ni", actors("lw a0, 4(gp)"), "owner.data", 4, False),
        ("ct-ni", actors(f"lw a0, 4(gp); {TRANSMIT}"), "owner.data", 4, True),
        # What the owner leaves in a register of the observer's is the observer's to read.
        ("ct-ni", actors("lw a0, 4(gp)", "j 1f; mv a1, a0; 1: nop"), "owner.data", 4, True),
        ("ct-ni", actors("mv a1, a0", "mv a3, a2"), 10, 0, False),
        ("ct-ni", actors("mv a1, a0", "j 1f; mv a3, a2; 1: nop"), 12, 0, True),
        ("ct-ni", actors("", FORBIDDEN), "owner.data", 4, False),
        ("ct-ni-fault", actors("", FORBIDDEN), "owner.data", 4, False),
        ("ct-ni-meltdown", actors("", FORBIDDEN), "owner.data", 4, True),
        ("ct-ni-meltdown", actors("", FORBIDDEN), "owner.data", 36, False),
        ("ct-ni-leftover", actors("", FORBIDDEN), "owner.data", 36, True),
        ("ct-ni-leftover", actors("", FORBIDDEN), "owner.data", 40, False),
    ],
)
def test_what_a_contract_exposes_of_each_actor(contract, text, place, offset, expected):
    assert separates(contract, text, place, offset) == expected


def guarded(shift, access):
    address = f"lw a0, 4(gp); slli a0, a0, {shift}; add a0, a0, gp"
    return f"{address}; beqz zero, 1f; {access} zero, 0(a0); 1: nop"


@pytest.mark.parametrize(
    ("contract", "code", "expected"),
    [
        ("ct-ni-walks", guarded(0, "lw"), False),
        ("ct-ni-walks", guarded(6, "lw"), True),
        ("ct-ni-cond", guarded(0, "lw"), True),
        ("ct-nonspecstore-cond", guarded(0, "lw"), True),
        ("ct-nonspecstore-cond", guarded(0, "sw"), False),
        ("ct-nonspecstore-cond", guarded(0, "sw").replace("beqz", "bnez"), True),
    ],
)
def test_a_wrong_path_may_expose_less_than_the_right_one(contract, code, expected):
    assert separates(contract, actors(code)) == expected
    write("again.yaml", dump_contract(load_contract(contract)))
    assert load_contract("again.yaml") == load_contract(contract)


@pytest.mark.parametrize(("access", "verdict"), [("lw", "leak"), ("sw", "secure")])
def test_check_agrees_on_what_a_wrong_path_exposes(access, verdict):
    code = guarded(0, access).replace("lw a0, 4(gp)", "la gp, key; lbu a0, 0(gp); andi a0, a0, 60")
    program = write("p.s", f"main: {code}; ret\n.data\nkey: .zero 64")
    assert revizor_rtl.check(program, "ct-nonspecstore-cond", secret=["key"])["verdict"] == verdict


@pytest.mark.parametrize("clause", ["ct-ni", "ct-nonspecstore"])
def test_a_revizor_configuration_names_the_new_clauses(clause):
    config = write("c.yaml", f"contract_observation_clause: {clause}\nactors: []")
    plan, own = make_plan(Settings(config=str(config))), load_contract(clause)
    assert (plan.contract.observation, plan.profile is ACTORS) == (
        own.observation,
        own.observer_data,
    )


def test_baseline_leaks_across_privilege_and_no_spec_does_not():
    (found,) = revizor_rtl.fuzz("ct-ni", "baseline", seed=1)["findings"]
    stored = json.loads(Path(found["path"], "finding.json").read_text())["crosses"]
    assert stored == found["crosses"] and stored["observer"] == "observer" != stored["owner"]
    assert found["signature"].endswith(f":by-{stored['by']}") and found["instructions"] <= 20
    (again,) = revizor_rtl.reproduce(found["path"])["findings"]
    assert again["signature"] == found["signature"]
    assert revizor_rtl.reproduce(found["path"], design="no-spec")["verdict"] == "none"

    report = revizor_rtl.fuzz("ct-ni", "no-spec", programs=60, seed=1, include=["interrupts"])
    seen = report["exercised"]
    assert (report["verdict"], seen["traps"] > 5000, seen["interrupts"] > 500) == (
        "none",
        True,
        True,
    )

    (case,) = revizor_rtl.corpus_export(found["path"])["cases"]
    elf = read_elf(Path(case["path"], "input-a.elf").read_bytes(), Path("input-a.elf"))
    assert {"actor.monitor", "owner.data"} <= {symbol.name for symbol in elf.symbols}


def caught(name, **options):
    mutant = MUTANTS[name]
    if mutant.design in ("cva6", "rocket"):
        assert revizor("setup", "--design", mutant.design).returncode == 0
    design = mutant.write(Path(name))
    (found,) = revizor_rtl.fuzz(design=design, seed=1, **mutant.campaign | options)["findings"]
    assert revizor_rtl.reproduce(found["path"], design=design)["verdict"] == "violation"
    assert revizor_rtl.reproduce(found["path"], design=mutant.design)["verdict"] == "none"
    return found


def test_a_late_permission_check_is_the_observer_s_reading_and_a_clause_admits_it():
    found = caught("late-permission-check", programs=300)
    assert found["signature"].startswith("exception:") and ":meltdown:" in found["signature"]
    assert (found["crosses"]["by"] != "owner", found["instructions"] <= 20) == (True, True)
    assert "meltdown" in found["explanation"]["allow"]


def test_a_template_names_its_actors():
    hole = ".macro.random_instructions.6.3:\n"
    text = (
        f"actor.kernel.machine:\n{hole}ecall\nret\nactor.observer.user:\ncsrr a0, mepc\n{hole}ret"
    )
    report = revizor_rtl.fuzz("ct-ni", "no-spec", template=write("t.s", text), programs=4, seed=1)
    assert (report["verdict"], report["exercised"]["traps"] >= 2 * 128) == ("none", True)
    with pytest.raises(UsageError, match="names no actors"):
        revizor_rtl.fuzz("ct-ni", "no-spec", template=write("u.s", f"main:\n{hole}ret"))


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("mode-arrives-late", ":no-trap:pmp"),
        ("interrupt-leaves-region", ":interrupt"),
        ("first-half-checked", "load:no-trap:pmp"),
        ("failed-load-writes", "load:in-context"),
    ],
)
def test_a_wrong_result_across_privilege_is_caught(name, word):
    found = caught(name, programs=100)
    assert (found["signature"].endswith(word), found["instructions"] <= 20) == (True, True)


def test_ibex_agrees_with_the_model_under_interrupts_and_bus_errors():
    report = revizor_rtl.fuzz(
        "ct-ni", "ibex", programs=20, seed=1, include=["interrupts,bus-errors"]
    )
    assert (report["verdict"], report["exercised"]["interrupts"] > 100) == ("none", True)


@pytest.mark.parametrize(
    ("design", "contract"),
    [("libra", "libra-strong"), ("sempe", "sempe"), ("cassandra-stl", "ct-seq"), ("asp", "sct")],
)
def test_each_defence_survives_interrupts(design, contract):
    report = revizor_rtl.fuzz(contract, design, programs=30, seed=1, include=["interrupts"])
    assert (report["verdict"], report["exercised"]["interrupts"] > 100) == ("none", True)


def test_a_trap_passes_to_its_handler_and_back():
    owner = "li a0, 0; ecall; ebreak; ret; actor.owner.trap: addi a0, a0, 1"
    text = actors(owner + "; ecall", "ebreak; mv a1, a0; ebreak; mv a2, a0; ecall")
    for design in ("isa", "no-spec"):
        text = text.replace("supervisor", "machine")
        registers = revizor_rtl.run(write("p.s", text), design)["registers"]
        assert [registers[name] for name in ("a0", "a1", "a2")] == [2, 1, 2]


def test_an_interrupt_runs_its_handler_and_leaves_the_model_s_result():
    bench, features = target("no-spec"), ["privilege", "interrupts"]
    cases = (generate(stream(1, n), Features.of(bench.design, features), ACTORS) for n in range(9))
    events = {x.event for one in cases for x in link(one.program, bench.machine).cast.handlers}
    assert events == {"trap", "interrupt"}

    owner = "ecall; ret; actor.owner.interrupt: lw ra, 64(gp)"
    text = actors(owner, "li t0, 300; 1: addi t0, t0, -1; bnez t0, 1b").replace(
        "supervisor", "user"
    )
    image, simulator = bench.link(assemble(text)), Simulator(bench.build, bench.observers)
    simulator.load(image)
    seen = []
    for interrupts in ((), (500,), (500, 501, 900)):
        inputs = [image.pack_input(Input())]
        (result,) = simulator.run(Environment(interrupts=interrupts), (), inputs, 100_000)
        seen.append((result.cycles, result.outcome.memory))
    cycles, memories = zip(*seen, strict=True)
    assert (sorted({*cycles}), len({*memories})) == ([*cycles], 1)


def test_a_twin_has_each_transfer_where_the_original_has_it():
    features, twins = Features.of(target("ibex").design, ["privilege"]), 0
    for number in range(40):
        image = link(generate(stream(1, number), features, ACTORS).program, target("ibex").machine)
        places = [
            [
                at - x.code.start
                for at, one in image.placed.items()
                if at in x.code and one.op in GROUPS["branch"]
            ]
            for x in image.cast.actors
        ]
        if any(name.endswith(".twin") for name in image.symbols):
            twins += bool(places[0])
            assert places[0] == places[1]
    assert twins >= 3


def test_minimising_can_leave_out_an_actor_and_its_pages():
    pages = (
        "\n.balign 4096; other.data: .zero 8; .section .rodata; observer.pages: .word other.data"
    )
    program = assemble(actors(data="\nactor.other.user: ret" + DATA + pages))
    witness = Witness(program, (Input({}, {"other.data": bytes(8)}),), Environment(), ())
    smaller = [link(one.program, Machine()).cast for one in cast._simpler(witness)]
    assert ["owner", "observer"] in [[actor.name for actor in one.actors] for one in smaller]


def test_an_actor_that_is_left_out_takes_its_window_along():
    pages = "\n.section .rodata; owner.pages: .word observer.data; observer.pages: .word 0"
    witness = Witness(assemble(actors(data=DATA + pages)), (), Environment(), ())
    left = cast._undefined(witness, {"owner.pages"}).program
    assert not any(data.relocations for data in left.data)


def test_an_entry_that_minimising_drops_from_a_window_maps_nothing():
    pages = "\n.section .rodata; observer.pages: .word observer.data + 0xd7"
    (window,) = (x for x in assemble(actors(data=DATA + pages)).data if x.relocations)
    assert window.content == bytes(4)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("check", ["--contract", "ct-ni"]),
        ("harden", ["--pass", "linearize", "-o", "o.s"]),
        ("typecheck", []),
        ("traces", []),
    ],
)
def test_the_commands_for_software_refuse_actors(command, options):
    done = revizor(command, write("p.s", actors()), "--secret", "owner.data", *options)
    assert (done.returncode, f"`{command}` knows no privilege modes" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (actors(data="\n.data\nowner.data: .zero 8\nobserver.data: .zero 8"), "shares a page"),
        (actors(data="\n.data\nowner.data: .zero 8"), "'observer' has no data"),
        (actors(data="\nactor.owner.trap: ecall; ret" + DATA), "not in the code of 'owner'"),
        (actors(data="\nactor.observer.delegated: ret" + DATA), "needs a supervisor, and paging"),
        (actors("ret; actor.owner.trap: ecall", "ret; actor.observer.trap: ecall"), "the second"),
        (actors("ret; actor.owner.interrupt: lw a0, 0(gp)"), "`lw` that could change the result"),
        (actors("ret; actor.owner.interrupt: lw ra, 0(gp); sw ra, 4(gp)"), "`sw` that could"),
        ("main: nop\n" + actors(), "is no actor's"),
        (actors(data="\nactor.owner.user: ret" + DATA), "two actors named 'owner'"),
    ],
)
def test_a_badly_declared_actor_is_explained(text, problem):
    with pytest.raises(UsageError, match=problem):
        revizor_rtl.run(write("p.s", text), "isa")


def test_a_wrapper_without_an_interrupt_port_runs_all_but_interrupts():
    design = write("own.toml", 'extends = "no-spec"\ntop = "ooo_buses_wrapper"')
    assert revizor_rtl.fuzz("ct-seq", design, programs=4, seed=1)["verdict"] == "none"
    with pytest.raises(UsageError, match="no port for interrupts"):
        revizor_rtl.fuzz("ct-seq", design, programs=4, include=["interrupts"])
