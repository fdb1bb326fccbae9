"""The abstract pass: it suspects whatever the search finds, and decides what the search cannot."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from helpers import CRYPTO, assemble, write
from test_exhaustive import small_program
from test_soundness import function, placed

import revizor_rtl
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.program.caller import called
from revizor_rtl.models.isa.program.linker import link, without_stubs
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import parse_policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.oracles.software.check import searched
from revizor_rtl.oracles.software.clearing import Clearing
from revizor_rtl.oracles.software.starts import OfPolicy
from revizor_rtl.oracles.software.symbolic import limits as pulses
from revizor_rtl.oracles.software.symbolic.caveats import of_window
from revizor_rtl.oracles.software.symbolic.limits import Limits, Pulse
from revizor_rtl.oracles.software.symbolic.start import Unknowns
from revizor_rtl.oracles.software.symbolic.terms import workspace

CONTRACTS = ["ct-seq", "zkt", "ct-cond", "ct-bpas", "ct-cond-bpas", "sct", "ct-btb", "ct-rsb"]
CONTRACTS += ["ct-psf", "sct-psf", "sct-sls", "ct-sls", "sct"]
WORK = ("a3", "a4", "a5", "s0")


def procedures(seed):
    """Calls, spills, pointers into two buffers, and loops over them."""
    random, labels = Random(seed), iter(range(1000))

    def statement(callees):
        a, b = random.choices(WORK, k=2)
        n, pointer, slot = next(labels), random.choice(("a0", "a1")), random.choice((0, 4))
        table = f"lui t1, %hi(table); andi t3, {a}, 28; add t1, t1, t3"
        loop = f"mv t4, {pointer}; addi t5, t4, {random.choice((2, 4))}"
        return random.choice(
            [
                f"sw {random.choice((a, 'a2', pointer))}, {slot}(sp)",
                f"lw {a}, {slot}(sp)",
                f"lbu {a}, {random.randrange(4)}({pointer})",
                f"sb {a}, {random.randrange(4)}({pointer})",
                f"li {a}, {random.randrange(3)}",
                f"{random.choice(('add', 'sub', 'and', 'sltu', 'divu'))} {a}, {a}, {b}",
                random.choice(
                    (f"sub t1, a0, a1; add t1, t1, a1; lbu {a}, 1(t1)", *[f"mv {a}, a2"] * 3)
                ),
                f"{table}; lw {b}, %lo(table)(t1)",
                f"{table}; sw {b}, %lo(table)(t1)",
                f"beqz {a}, .L{n}; li {b}, 1; .L{n}:",
                f"{loop}; .L{n}: lbu {a}, 0(t4); addi t4, t4, 1; bne t4, t5, .L{n}",
                f"sltiu zero, {a}, 0x5ec" if random.random() < 0.3 else "fence",
                "fence",
                *(f"jal {name}" for name in callees),
                *(f"la t1, {name}; jalr t1" for name in callees),
            ]
        )

    lines = []
    for name, callees in (("main", "fg"), ("f", "g"), ("g", "")):
        body = [statement(callees) for _ in range(random.randint(1, 5))]
        lines += [f"{name}: auipc zero, 0; addi sp, sp, -16; sw ra, 12(sp)", *body]
        lines += [random.choice(("", "fence")), "lw ra, 12(sp); addi sp, sp, 16; ret"]
    program = assemble("\n".join([*lines, ".data; .balign 4; table: .zero 32"]))
    policy = parse_policy(["a2", "a1[4]"], ["a0[4]"], {})
    subject = called(Subject.of(program, policy, Machine(), 0), Machine(), "main")
    return subject, without_stubs(link(subject.program, Machine(), subject.inputs))


def survey(subject, image, contract, limits=None):
    with workspace(image.isa.xlen):
        start = Unknowns(subject, image).start
        return Clearing(OfPolicy(subject, image, start), contract, limits or Limits()).survey(
            lambda: False
        )


def compare(make, seeds):
    seen = Counter()
    for seed in seeds:
        subject, image = make(seed)
        contract = load_contract(CONTRACTS[seed % len(CONTRACTS)])
        window = 3 + seed % 11
        contract = replace(contract, window=window, nesting=(1, 2, window)[seed % 3])
        contract = replace(contract, passes_fences=seed % 7 == 6)
        if found := survey(subject, image, contract):
            checked = searched(subject, image, contract, Limits(5))
            assert {leak.pc for leak in checked.leaks} <= found.suspects, seed
            # Only the pass knows that the distance from one buffer leads to another.
            if not (found.suspects or checked.depends_on_placement):
                assert checked.verdict == "secure", seed
                cut = of_window(contract)
                assert cut in found.coverage.bounds or cut not in checked.coverage.bounds, seed
            seen[bool(found.suspects), checked.verdict] += 1
    return seen


MAKERS = {
    "words": small_program,
    "buffers": lambda seed: placed(function(seed, is_wild=True)),
    "procedures": procedures,
}


@pytest.mark.parametrize("name", MAKERS)
def test_it_suspects_every_leak_of_the_search_and_clears_much_else(name):
    seen = compare(MAKERS[name], range(52))
    assert min(seen[False, "secure"], seen[True, "leak"]) >= 4


SAMPLING = """
#include <stdint.h>
#include <stdlib.h>
void squeeze(uint32_t *state, uint8_t *out) {
  for (int i = 0; i < 12; i++) out[i] = (*state = *state * *state + 0x9e3779b9) >> 24;
}
int sample(uint32_t seed, const uint8_t *key) {
  uint8_t *row = malloc(24), *table = calloc(64, 4), bytes[12];
  for (unsigned count = 0; count < 24;) {
    squeeze(&seed, bytes);
    for (int i = 0; i < 12 && count < 24; i++)
      if (bytes[i] < 200) row[count++] = bytes[i];
  }
  int sum = table[255];
  for (int i = 0; i < 24; i++) sum += row[i] * key[i];
  return %s;
}
"""


def sampled(result, **options):
    file = write("sampling.c", SAMPLING % result)
    return revizor_rtl.check(file, "ct-seq", entry="sample", secret=["key[24]"], **options)


def test_sampling_by_rejection_from_any_seed_is_cleared_without_bounds():
    report = sampled("sum")
    assert (report["verdict"], report["bounded"], report["queries"]) == ("secure", False, 0)
    assert any("malloc" in one for one in report["assumed"])


def test_what_the_search_has_had_no_time_for_is_listed():
    report = sampled("sum / seed", timeout=2)
    places = [*report["suspects"], *(leak["location"] for leak in report["leaks"])]
    assert (report["verdict"] != "secure", places) == (True, ["sampling.c:16"])


CHACHA = {"entry": "chacha20", "public": ["a0[a2],a4[12]"], "secret": ["a1[a2],a3[32]"]}


def test_a_long_wrong_path_is_followed_to_its_leak_and_only_within_the_window(monkeypatch):
    """A stale pointer lets a secret be stored over a spilled one, which the next block loads."""
    monkeypatch.setattr("revizor_rtl.oracles.software.leads._MORE_SECONDS", 0)
    default, longer = (
        revizor_rtl.check(CRYPTO / "chacha20.c", "sct", registers={"a2": 64}, **CHACHA, **bounds)
        for bounds in ({}, {"window": 270, "nesting": 270})
    )
    assert (default["verdict"], default["window"], default["queries"]) == ("secure", 250, 0)
    assert (longer["verdict"], longer["leaks"][0]["cause"]) == ("leak", "stl")


def test_long_work_shows_progress(monkeypatch):
    monkeypatch.setattr(pulses, "_PULSE_SECONDS", 0)
    said = []
    limits = Limits(pulse=Pulse(said.append, due=0))
    survey(*small_program(1), load_contract("ct-seq"), limits)
    searched(*small_program(1), load_contract("ct-seq"), limits)
    assert {"abstract steps" in x for x in said} == {"path 1" in x for x in said} == {True, False}
