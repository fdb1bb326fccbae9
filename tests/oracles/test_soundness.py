"""Generated functions: what is called secure is secure, from every state that a caller allows."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from helpers import assemble
from hypothesis import given, settings
from hypothesis import strategies as st

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.caller import called
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import FENCE, RET, DataObject, Function, Program, Symbol
from revizor_rtl.models.isa.program.ir import Instruction as I
from revizor_rtl.models.isa.program.linker import link, without_stubs
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import parse_policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.oracles.software.check import check
from revizor_rtl.oracles.software.proof.prover import Prover
from revizor_rtl.oracles.software.safety import analyse
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.support.cache import quiet

BUFFER, SECRET, ADDRESS, WORK = 10, 11, 28, (12, 13, 14)
POLICY = parse_policy(["a1", "key"], ["a0[16]"], {})
# The two gaps are where the callers of `tells_apart` put the buffer.
SIZES = {"gap": 16, "key": 16, "other_gap": 16, "state": 16, "table": 32}
STACK = ".stack.128"


def statement(random, label, is_wild):
    a, b, c = (random.choice(WORK) for _ in range(3))

    def at(name):
        return [I("lui", ADDRESS, symbol=name), I("addi", ADDRESS, ADDRESS, symbol=name)]

    def indexed(base, mask):
        return [*base, I("andi", b, b, imm=mask), I("add", ADDRESS, ADDRESS, b)]

    buffer = [I("addi", ADDRESS, BUFFER)]
    checked = [
        I("andi", b, b, imm=31),
        I("sltiu", ADDRESS, b, imm=16),
        I("beq", 0, ADDRESS, symbol=label),
    ]
    setup, base, offset = random.choice(
        [
            *[(at("state"), ADDRESS, random.choice((0, 4)))] * 2,
            *[([], SP, random.choice((0, 4, -4, -8)))] * 2,
            (at("key"), ADDRESS, 0),
            (indexed(buffer, 15), ADDRESS, 0),
            ([*checked, *indexed(buffer, 31)], ADDRESS, 0),
            ([], BUFFER, random.choice((0, 15, 15, 16))),
        ]
    )
    wild = [
        [I("ecall")],
        [I("lui", ADDRESS, imm=0x10000), I("lw", a, ADDRESS)],
        [I("lui", 5, symbol=label), I("addi", 5, 5, symbol=label), I("jalr", 0, 5)],
        [I("fence", imm=0x010)],
    ]
    return random.choice(
        [
            *[[*setup, I("lbu", a, base, imm=offset)]] * 3,
            [*setup, I("sb", 0, base, random.choice((SECRET, a, 0)), offset)],
            [*setup, I("lbu", a, base, imm=offset), I("beq", 0, a, symbol=label)],
            [I(random.choice(("add", "xor", "and")), a, b, random.choice((c, SECRET)))],
            [I(random.choice(("beq", "bltu")), 0, a, random.choice((b, 0)), symbol=label)],
            [*indexed(at("table"), 31), I("lbu", 0, ADDRESS)],
            random.choice([[FENCE], *wild * is_wild]),
        ]
    )


def function(seed, is_wild=False):
    random, lines = Random(seed), [I("addi", number) for number in WORK]
    size = random.randint(4, 9)
    for number in range(size):
        label = f".L{random.randint(number + 1, size)}"
        lines += [f".L{number}", *statement(random, label, is_wild)]
    last = random.choice(WORK)
    lines += [f".L{size}", I("beq", 0, last, symbol=".Lend"), FENCE, ".Lend", RET, FENCE]
    offsets = [sum([*SIZES.values()][:number]) for number in range(len(SIZES))]
    symbols = tuple(map(Symbol, SIZES, offsets, SIZES.values()))
    data = DataObject(bytes(sum(SIZES.values())), symbols)
    return Program((Function.of("f", lines),), (data,), "f")


def placed(program):
    subject = called(Subject.of(program, POLICY, Machine(), 0), Machine(), "f")
    return subject, without_stubs(link(subject.program, Machine(), subject.inputs))


def verdict(program, contract):
    return check(*placed(program), contract, Limits()).verdict


def tells_apart(program, contract, seed):
    """Whether two runs on Unicorn that differ only in secrets do, in one of many states."""
    random, image = Random(seed), link(program, Machine(), (*SIZES, STACK))
    model = Model(100_000)
    model.load(image)

    def noise(size):
        return bytes(random.choice((0, 1, random.randrange(32))) for _ in range(size))

    for _ in range(48):
        memory = {name: noise(image.sizes[name]) for name in image.inputs}
        buffer = Pointer(random.choice(("gap", "other_gap")))
        pair = [
            Input({BUFFER: buffer, SECRET: noise(1)[0]}, memory | {"key": noise(16)})
            for _ in range(2)
        ]
        a, b = model.run(contract, [image.pack_input(one) for one in pair])
        assert a.status == b.status == Status.ENDED
        if a.trace != b.trace:
            return True
    return False


def small(name):
    return replace(load_contract(name), window=16, nesting=2)


@pytest.mark.parametrize("name", ["ct-seq", "ct-cond", "ct-bpas"])
def test_no_starting_state_tells_apart_the_traces_of_a_secure_function(name):
    seen = Counter()
    for seed in range(120):
        program = function(seed)
        seen[verdict(program, small(name)), tells_apart(program, small(name), seed)] += 1
        assert not seen["secure", True], seed
    assert min(seen["secure", False], seen["leak", True]) >= 20


STRONGER = [
    ("pc-seq", "ct-seq"),
    ("mem-seq", "ct-seq"),
    ("ct-seq", "zkt"),
    ("ct-seq", "ct-cond"),
    ("ct-bpas", "ct-cond-bpas"),
    ("ct-seq", "sct"),
    ("ct-seq", "sct-jasmin"),
    ("ct-cond-bpas", "sct-jasmin"),
    ("sct-nostl", "sct"),
    ("sct", "sct-psf"),
]


def test_a_stronger_contract_never_clears_what_a_weaker_one_rejects():
    seen = Counter()

    @given(st.integers(0, 1 << 32), st.sampled_from(STRONGER))
    @settings(max_examples=150)
    def run(seed, names):
        program = function(seed, is_wild=True)
        weaker, stronger = (verdict(program, load_contract(name)) for name in names)
        seen[weaker] += 1
        assert weaker == "secure" or stronger != "secure"

    run()
    assert min(seen["secure"], seen["leak"], seen["unknown"]) >= 10


def test_fast_clears_only_what_the_search_does():
    seen = Counter()

    @given(st.integers(0, 1 << 32))
    @settings(max_examples=200)
    def run(seed):
        program = function(seed, is_wild=True)
        seen[fast := analyse(*placed(program), Limits()).verdict] += 1
        assert fast != "secure" or verdict(program, load_contract("sct-jasmin")) == "secure"

    run()
    assert min(seen["secure"], seen["unknown"]) >= 20


def test_a_proof_clears_only_what_the_search_does():
    seen = Counter()

    @given(st.integers(0, 1 << 32), st.sampled_from(["ct-seq", "ct-cond", "ct-cond-bpas"]))
    @settings(max_examples=16)
    def run(seed, name):
        program, contract = function(seed, is_wild=True), load_contract(name)
        seen[holds := Prover(contract).attempt(*placed(program), Limits(), quiet).holds] += 1
        assert not holds or verdict(program, contract) == "secure"

    run()
    assert min(seen[True], seen[False]) >= 3


def hidden_branch(seed):
    """A region on a secret, whose two ways mostly look alike, and then a use of what they leave."""
    random = Random(seed)

    def one(kind):
        a, b, c = (random.choice(("a2", "a3", "a4")) for _ in range(3))
        offset = random.choice((0, 0, 0, 0, 1))
        return {
            "alu": random.choice((f"add {a}, {b}, {c}", f"li {a}, 1", f"mv {a}, a1", "nop")),
            "load": f"lbu {a}, {offset}(a0)",
            "store": f"sb {b}, {offset}(a0)",
            "spill": f"sb {b}, {-1 - offset}(sp)",
        }[kind]

    kinds = random.choices(("alu", "alu", "load", "store", "spill"), k=random.randint(1, 3))
    first, second = ([one(kind) for kind in kinds] for _ in range(2))
    if seed % 2:
        slices = (line for pair in zip(first, second, strict=True) for line in pair)
        region = [f"tlo.bltz a1, 0:1:2:{len(kinds)}", *slices]
    else:
        region = ["sjmp.bltz a1, 1f", *first, "j 2f", "1:", *second, "2: eosjmp"]
    use = random.choice(("lbu a2, 0(a0)", "lbu a2, -1(sp)", "nop", "mv a2, a3"))
    lines = ["main: li a3, 0", *region, use, "divu a2, a2, a2", "ret", ".data", "key: .word 0"]
    return assemble("\n".join(lines)), load_contract("libra-strong" if seed % 2 else "sempe")


def test_a_proof_of_a_hidden_branch_clears_only_what_the_search_does():
    seen = Counter()
    for seed in range(16):
        program, contract = hidden_branch(seed)
        holds = Prover(contract).attempt(*placed(program), Limits(), quiet).holds
        seen[holds, verdict(program, contract)] += 1
        assert not seen[True, "leak"], seed
    assert seen[True, "secure"] >= 3
    assert seen[False, "leak"] >= 3
