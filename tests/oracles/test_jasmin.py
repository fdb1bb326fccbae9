"""`sct-jasmin`: objects, the search, and the two fast analyses."""

from collections import Counter
from random import Random

import pytest
from helpers import CRYPTO, LITMUS, revizor, write
from hypothesis import given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.program.ir import FENCE, RET, DataObject, Function, Program, Symbol
from revizor_rtl.models.isa.program.ir import Instruction as I
from revizor_rtl.models.isa.program.linker import link, without_stubs
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import parse_policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.oracles.software.check import check
from revizor_rtl.oracles.software.safety import analyse
from revizor_rtl.oracles.software.symbolic.limits import Limits

ARRAYS = "\n.data\n.balign 4\nfirst: .zero 16\nsecond: .zero 16\nkey: .zero 4\n"
SECRET, ADDRESS, COUNT, WORK = 10, 28, 29, (11, 12, 13)


def verdicts(text, name="p.s", **policy):
    file, policy = write(name, text + ARRAYS * (name == "p.s")), {"secret": ["key"]} | policy
    return [revizor_rtl.check(file, "sct-jasmin", fast=fast, **policy) for fast in (False, True)]


def statement(random, label):
    a, b, c = (random.choice(WORK) for _ in range(3))
    name, width = random.choice(("first", "second")), random.choice("bhww")
    base = [I("lui", ADDRESS, symbol=name), I("addi", ADDRESS, ADDRESS, symbol=name)]
    index = [I("andi", c, c, imm=random.choice((4, 12, 12, 7, 28)))] * (random.random() < 0.9)
    setup, register, offset = random.choice(
        [
            (base, ADDRESS, random.choice((0, 0, 4, 1, 12))),
            ([*index, *base, I("add", ADDRESS, ADDRESS, c)], ADDRESS, 0),
            (
                [
                    I("addi", ADDRESS, 0, imm=4),
                    I("bgeu", 0, c, ADDRESS, symbol=label),
                    *[FENCE] * random.randrange(2),
                    *base,
                    I("add", ADDRESS, ADDRESS, c),
                ],
                ADDRESS,
                0,
            ),
            ([], 2, random.choice((-4, -8))),
        ]
    )
    return random.choice(
        [
            [*setup, I(f"s{width}", 0, register, random.choice((SECRET, a, 0)), offset)],
            [*setup, I(f"s{width}", 0, register, random.choice((SECRET, a, 0)), offset)],
            [*setup, I(f"l{width}", a, register, imm=offset)],
            [*setup, I(f"l{width}", a, register, imm=offset)],
            [I(random.choice(("add", "sub", "xor", "and", "sltu", "divu")), a, b, c)],
            [I("addi", a, random.choice((0, 0, b, SECRET)), imm=random.choice((0, 4, 16)))],
            [I(random.choice(("beq", "bltu", "bge")), 0, a, random.choice((b, 0)), symbol=label)],
            random.choice(
                [[FENCE], [FENCE], [I("sltiu", 0, a, imm=0x5EC)], [I("jal", 1, symbol="f")]]
            ),
        ]
    )


def small_program(seed):
    random, lines = Random(seed), []
    for number in range(random.randrange(1, 4)):
        body = [statement(random, f"end{number}") for _ in range(random.randrange(1, 4))]
        lines += [I("addi", COUNT, imm=2), f"start{number}", *(x for part in body for x in part)]
        lines += [f"end{number}", I("addi", COUNT, COUNT, imm=-1)]
        lines += [I("bne", 0, COUNT, symbol=f"start{number}")] * (random.random() < 0.3)
    callee = [x for x in statement(random, "out") if x.op != "jal"]
    main = Function.of("main", [I("addi", 9, 1), *lines, I("addi", 1, 9), RET])
    data = DataObject(bytes(32), (Symbol("first", 0, 16), Symbol("second", 16, 16)))
    return Program((main, Function.of("f", [*callee, "out", RET])), (data,), "main")


def both_verdicts(seed):
    policy = parse_policy(["a0", *["second"] * (seed % 2)], ["first"] * (seed % 3 == 0), {})
    subject = Subject.of(small_program(seed), policy, Machine(), 0)
    image = without_stubs(link(subject.program, Machine(), subject.inputs))
    fast = analyse(subject, image, Limits()).verdict
    if fast != "secure":
        return fast, None
    return fast, check(subject, image, load_contract("sct-jasmin"), Limits()).verdict


def test_the_fast_analyses_never_accept_a_leak():
    seen = Counter()

    @given(st.integers(0, 1 << 32))
    @settings(max_examples=300)
    def run(seed):
        seen[both_verdicts(seed)] += 1
        assert not seen["secure", "leak"]

    run()
    assert seen["secure", "secure"] > 60
    assert seen["unknown", None] > 60


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("la t0, first; lw a0, 12(t0)", ""),
        ("la t0, first; lw a0, 16(t0)", "'first'"),  # though that is in another one
        ("la t0, second; sb a0, -1(t0)", "'second'"),
        ("la t0, first; sw t0, -4(sp); fence; lw t1, -4(sp); lw a0, 16(t1)", "'first'"),
        ("la t0, first; beqz a0, 1f; la t0, second; 1: lw a0, 12(t0)", ""),
        ("mv s0, ra; la a0, first; call f; mv ra, s0; ret; f: lw a0, 16(a0)", "'first'"),
        ("lw a0, 0(a1)", "every object"),
        ("la t0, first; li t1, 16; bgeu a0, t1, 1f; add t0, t0, a0; lb a0, 0(t0); 1:", "'first'"),
        ("la t0, first; li t1, 16; bgeu a0, t1, 1f; fence; add t0, t0, a0; lb a0, 0(t0); 1:", ""),
        ("la t0, first; sw t0, -4(sp); lw t1, -4(sp); lw a0, 0(t1)", "'first'"),  # a stale null
    ],
)
def test_an_access_must_stay_in_its_own_object(text, left):
    searched, fast = verdicts(f"main: {text}\nret")
    assert [leak["outside"] for leak in searched["leaks"]] == [left] * bool(left)
    assert all(leak["exposes"] == "memory" for leak in searched["leaks"])
    assert fast["verdict"] == ("unknown" if left else "secure")
    assert left in fast["reason"]


@pytest.mark.parametrize(
    ("text", "offence"),
    [
        ("beqz a0, 1f; 1:", "secret outcome"),
        ("divu a1, a1, a0", "secret operand"),
        ("andi a0, a0, 4; add a0, a0, sp; lw a0, -8(a0)", "secret address"),
        ("sw a0, -4(sp); sw zero, -4(sp); lw a1, -4(sp); beqz a1, 1f; 1:", "secret outcome"),
        ("sw a0, -4(sp); sw zero, -4(sp); fence; lw a1, -4(sp); beqz a1, 1f; 1:", ""),
        ("declassify a0; beqz a0, 1f; 1:", ""),
        ("beqz a1, 1f; declassify a0; beqz a0, 1f; 1:", "secret outcome"),
    ],
)
def test_the_dependency_analysis_follows_stale_values(text, offence):
    searched, fast = verdicts(f"main: {text}\nret", secret=["a0"])
    assert searched["verdict"] == ("leak" if offence else "secure")
    assert (offence in fast["reason"], fast["verdict"] == "secure") == (True, not offence)


@pytest.mark.parametrize(("name", "code"), [("", 3), ("-fenced", 0), ("-masked", 0)])
def test_the_fast_analyses_on_figure_11(name, code):
    file = LITMUS / f"pht-poly1305{name}.s"
    done = revizor("check", file, "--contract", "sct-jasmin", "--secret", "a0[a1]", "--fast")
    assert done.returncode == code
    assert ("may reach outside the buffer at a0" in done.stdout) == bool(code)


def test_poly1305_is_unsafe_at_its_loop_over_the_message():
    policy = {"entry": "poly1305", "public": ["a0[16]"], "secret": ["a1[a2],a3[32]"]}
    report = revizor_rtl.check(CRYPTO / "poly1305.c", "sct-jasmin", max_length=16, **policy)
    unsafe = {(leak["cause"], leak["outside"]) for leak in report["leaks"]}
    assert ("pht", "the buffer at a1") in unsafe


def test_the_analyses_take_a_program_with_too_many_paths_to_search():
    text = """
    #include <revizor.h>
    unsigned char message[64], key[64];
    volatile unsigned sum;
    void main(void) {
      for (int i = 0; i < 64; i++) {
        speculation_barrier();
        if (message[i] & 1) sum = sum * 33 + key[i];
      }
    }"""
    report = revizor_rtl.check(
        write("p.c", text), "sct-jasmin", fast=True, secret=["key"], public=["message"]
    )
    assert (report["verdict"], report["bounded"]) == ("secure", False)


def test_other_contracts_and_proofs_are_refused():
    file = write("p.s", "ret")
    with pytest.raises(UsageError, match="does not cover ct-cond-bpas"):
        revizor_rtl.check(file, "ct-cond-bpas", secret=["a0"], fast=True)
    with pytest.raises(UsageError, match="does not know the objects"):
        revizor_rtl.check(file, "sct-jasmin", secret=["a0"], prove=True)
