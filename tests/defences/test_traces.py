"""Cassandra's software: compression is exact, and a branch gets a trace only if it keeps to it."""

from itertools import groupby
from pathlib import Path

import pytest
from helpers import CRYPTO, linked_elf, revizor, revizor_json, write
from hypothesis import example, given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import ToolError, UsageError
from revizor_rtl.defences.cassandra.compiler import TraceCompiler, Treatment
from revizor_rtl.defences.cassandra.compression import compress, overlap, period
from revizor_rtl.defences.cassandra.encoding import HINTS_AT, decompress, record
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.defence import profiles
from revizor_rtl.models.isa.emulator.model import RUN, Model, randomise
from revizor_rtl.models.isa.program.domain import domain_of
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import RET, Function, Instruction, Program
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.operations import Format
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, OPTIONAL
from revizor_rtl.oracles.software.abstract import replayable

PC, MODEL = 0x4000_4000, Model(1_000_000)
TRACED = (Treatment.SINGLE_TARGET, Treatment.SHORT_TRACE, Treatment.LONG_TRACE)


def merged(runs):
    return [(to, sum(n for _, n in same)) for to, same in groupby(runs, key=lambda run: run[0])]


def packed(runs):
    return b"".join(RUN.pack(*run) for run in merged(runs))


def unpacked(runs):
    return list(RUN.iter_unpack(runs))


TARGETS = st.sampled_from([PC + 4, PC - 8192, PC + 8188, PC + 64])
COUNTS = st.integers(1, 3) | st.sampled_from([254, 255, 256, 300, 510, 2_000_000])
PIECES = st.tuples(st.lists(st.tuples(TARGETS, COUNTS), min_size=1, max_size=6), st.integers(1, 40))
RUNS = st.lists(PIECES, min_size=1, max_size=5).map(
    lambda pieces: merged(run for piece, times in pieces for run in piece * times)
)


@given(RUNS, st.sampled_from([2, 4, 16]))
@example([(PC + 4, 1), (PC + 64, 1)] * 5000 + [(PC + 4, 7)], 16)
@settings(max_examples=300)
def test_decompression_is_the_exact_inverse(runs, elements):
    made = record(PC, packed(runs), elements)
    pattern_set, patterns, trace, _ = made.compressed
    pieces = (pattern_set[patterns[p][0] :][: patterns[p][1]] * n for p, n in unpacked(trace))
    assert merged(run for piece in pieces for run in piece) == runs
    assert max(count for _, count in pattern_set) <= 255
    if len({(to, n % 255) for to, n in runs}) + 4 <= elements:
        assert made.content
    if made.content:
        assert merged(decompress(PC, made.content)) == runs


@given(RUNS, st.integers(1, 5))
def test_a_period_gives_its_trace_when_repeated(runs, times):
    whole, one = merged(runs * times), unpacked(period(packed(runs * times)))
    assert one == unpacked(period(packed(runs)))
    laps = sum(n for _, n in whole) // sum(n for _, n in one)
    assert len(whole) == 1 or merged(one * laps) == whole


def test_the_papers_examples():
    a, c, g = (1, 2), (2, 5), (3, 3)
    made = compress(packed([a, c, a, c, g]), 16)
    assert made[:3] == ((a, c, g), [(0, 2), (2, 1)], RUN.pack(0, 2) + RUN.pack(1, 1))
    assert compress(packed([(1, 300)]), 16).pattern_set == ((1, 255), (1, 45))
    assert overlap([tuple("ACT"), tuple("CTA"), tuple("CT")]) == (tuple("ACTA"), [0, 1, 1])


@pytest.mark.parametrize(
    "runs",
    [
        [(PC + 4, 1), (PC + 8192, 1)],
        [(PC + 4 * n, 1) for n in range(17)],
        [(PC + 4 * (n % 2), 1 + (n * n * n >> 7) % 3) for n in range(90_000)],
    ],
    ids=["far", "many targets", "long"],
)
def test_what_does_not_fit_has_no_record(runs):
    assert record(PC, packed(runs), 16).content == b""


def wrong_traces(index, profile, method):
    """The traced branches that some input takes elsewhere, and how many are traced."""
    case = generate(stream(5, index), Features.select(["faults"] * (index % 4 == 0)), profile)
    image = link(case.program, Machine(), case.inputs, all_registers=False)
    MODEL.load(image)
    compiled = TraceCompiler(method, 16).compile(image, domain_of([case.template]), MODEL)
    assert "gave up" not in compiled.caveat
    traces = {
        branch.pc: [to for to, n in unpacked(period(branch.runs)) for _ in range(n)]
        for branch in compiled.branches
        if branch.treatment in TRACED
    }
    template, free, wrong = image.pack_input(case.template), image.free_bytes(case.template), set()
    for seed in range(100, 112):
        for pc, runs in MODEL.branches(randomise(template, free, seed))[1].items():
            went = (to for to, n in unpacked(runs) for _ in range(n))
            if pc in traces and any(
                traces[pc][n % len(traces[pc])] != x for n, x in enumerate(went)
            ):
                wrong.add(pc)
    return len(wrong), sum(len(trace) > 1 for trace in traces.values())


@pytest.mark.parametrize(
    "profile",  # a skew, as an input, lets a call go anywhere
    [one for one in profiles().values() if not (one.extension or one.skew or one.name == "actors")],
    ids=lambda one: one.name,
)
def test_no_input_departs_from_a_trace_that_the_analysis_gave(profile):
    wrong, traced = map(
        sum, zip(*(wrong_traces(n, profile, "analysis") for n in range(400)), strict=True)
    )
    assert (wrong, traced > 100) == (0, True)
    assert any(wrong_traces(n, profile, "two-inputs")[0] for n in range(20))


WORDS = st.sampled_from([0, 1, 31, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]) | st.integers(
    0, 2**32 - 1
)
COMPUTING = [
    op for g in ("alu", "shift", "multiply", "division") for op in GROUPS[g] if op not in OPTIONAL
]


@given(st.sampled_from(COMPUTING), st.sampled_from(GROUPS["branch"]), WORDS, WORDS, st.data())
@settings(max_examples=600)
def test_the_analysis_computes_as_unicorn_does(op, branch, a, b, data):
    """Exactly on constants, and on a range of inputs without ruling out what one of them does."""
    imm = data.draw(
        st.integers(0, 31) if OPERATIONS[op].format is not Format.I else st.integers(-9, 9)
    )
    spread = data.draw(st.sampled_from([0, 1, 7, 255]))
    lines = [
        Instruction("andi", 13, 13, imm=spread),
        Instruction("add", 10, 10, 13),
        Instruction(op, 12, 10, 11, imm),
        Instruction(branch, 0, 12, 14, symbol="end"),
        RET,
        "end",
        RET,
    ]
    image = link(Program((Function.of("main", lines),), (), "main"), Machine())
    MODEL.load(image)

    def run(offset, other):
        return MODEL.branches(image.pack_input(Input({10: a, 11: b, 13: offset, 14: other})))

    other = run(data.draw(st.integers(0, spread)), 0)[0].outcome.registers[12]
    ways = {run(offset, other)[1][image.entry + 12] for offset in range(spread + 1)}
    proposal = {image.entry + 12: min(ways)}
    kept = replayable(MODEL, image, {10: a, 11: b, 14: other}, proposal).branches
    assert bool(kept) <= (len(ways) == 1)
    assert kept or spread


def treatments(text, **options):
    report = revizor_rtl.traces(write("p.s", text), **options)
    return [b["treatment"] for b in report["branches"] if b["instruction"] != "ret"]


def test_a_branch_that_two_inputs_agree_on_gets_a_trace_only_from_them():
    text = "li t0, 0x12345\nbeq a0, t0, 1f\nnop\n1:"
    assert treatments(text) == ["input-dependent"]
    assert treatments(text, btu_traces="Two-Inputs") == ["single-target"]
    assert treatments(text, registers={"a0": 3}) == ["single-target"]


INNER = "li t0, 5\n2: addi t0, t0, -1\nbnez t0, 2b\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            f"andi a0, a0, 7\n1: {INNER}addi a0, a0, -1\nbgez a0, 1b",
            ["short-trace", "input-dependent"],
        ),
        (f"andi a0, a0, 1\nbeqz a0, 1f\nnop\n1: {INNER}", ["input-dependent", "short-trace"]),
        (
            "li t0, 4\nbltz a0, 1f\nli t0, 5\n1: addi t0, t0, -1\nbnez t0, 1b",
            ["input-dependent"] * 2,
        ),
        (
            "li t0, 6\n1: sw t0, -4(sp)\nandi a1, a0, 4\nsub a1, sp, a1\nsw zero, 0(a1)\n"
            "lw t1, -4(sp)\nbeqz t1, 2f\nnop\n2: addi t0, t0, -1\nbnez t0, 1b",
            ["input-dependent", "short-trace"],
        ),
    ],
    ids=["in a stream loop", "after a join", "set by a path", "perhaps overwritten"],
)
def test_what_an_input_can_change(text, expected):
    assert treatments(text) == expected


def test_the_rounds_inside_a_stream_of_any_length_are_traced():
    policy = {"entry": "chacha20", "secret": ["a1[a2]", "a3[32]"], "public": ["a0[a2]", "a4[12]"]}
    report = revizor_rtl.traces(CRYPTO / "chacha20.c", **policy)
    by_line = {b["location"].partition(":")[2]: b["treatment"] for b in report["branches"]}
    assert (by_line["23"], by_line["40"], report["reason"]) == (
        "short-trace",
        "input-dependent",
        "",
    )


def test_the_analysis_says_when_it_gives_up():
    text = f"sw ra, -4(sp)\nandi a0, a0, -4\nsw a1, 0(a0)\n{INNER}lw ra, -4(sp)\nret"
    report = revizor_rtl.traces(write("p.s", f"li t1, 1\nbne a2, t1, 3f\n{text}\n3: {INNER}"))
    assert "gave up: the jump at p.s:10" in report["reason"]
    assert report["counts"]["short-trace"] == 0


def test_the_command_prints_the_table_and_writes_the_image():
    code, report = revizor_json(
        "traces", CRYPTO / "modexp.c", "--secret", "exponent", "-o", "t.bin"
    )
    rounds, leak = ([b for b in report["branches"] if f":{n}" in b["location"]] for n in (17, 29))
    assert (code, leak[0]["treatment"]) == (0, "input-dependent")
    assert (rounds[0]["treatment"], rounds[0]["kmers_size"]) == ("short-trace", 3)
    assert report["table"]["compression_rate"]["most"] == round(rounds[0]["vanilla_size"] / 3, 1)

    image, pc = Path("t.bin").read_bytes(), rounds[0]["address"]
    hint = int.from_bytes(image[HINTS_AT + pc % (1 << 20) // 2 :][:2], "little")
    assert (hint >> 12, image[32:40]) == (1, b"RBTU\1\0\0\0")
    assert [n for _, n in decompress(pc, image[32 * (hint & 0xFFF) :])] == [30, 1]
    assert "k-mers trace size" in revizor("traces", CRYPTO / "modexp.c").stdout


def test_only_crypto_functions_are_traced():
    report = revizor_rtl.traces(CRYPTO / "modexp.c", crypto=["multiply"])
    assert {b["location"] for b in report["branches"]} == {"modexp.c:17", "modexp.c:22"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("nop", {"design": "baseline"}, "takes no branch traces"),
        ("nop", {"btu_traces": "two"}, "unknown method"),
        ("main: nop", {"crypto": ["mian"]}, "Did you mean 'main'"),
        ("nop\n.crypto_end1: nop", {}, "neither begins"),
        (
            "".join(f".crypto_begin{n}: nop\n.crypto_end{n}: nop\n" for n in range(5)),
            {},
            "5 ranges",
        ),
        ("nop", {"output": "p.s"}, "is no .bin file"),
    ],
)
def test_bad_input(text, options, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.traces(write("p.s", text), **options)


def test_a_linked_file_and_a_program_that_does_not_end():
    assert revizor_rtl.traces(linked_elf(f"{INNER}ret"))["counts"]["short-trace"] == 1
    with pytest.raises(ToolError, match="did not end"):
        revizor_rtl.traces(write("p.s", "1: j 1b"), max_instructions=1000)
