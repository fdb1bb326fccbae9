"""`check --prove`."""

import sys
from pathlib import Path
from random import Random

import pytest
from helpers import CRYPTO, LITMUS, revizor, write
from litmus import litmus_cases

import revizor_rtl
from revizor_rtl import ToolError, UsageError
from revizor_rtl.hardening.fence import fence_branches
from revizor_rtl.models.isa.program.ir import FENCE
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.oracles.software.proof.boogie import find_boogie
from revizor_rtl.oracles.software.proof.theories import BitVectors, Integers
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

POLICIES = {
    "chacha20": {"public": ["a0[a2],a4[12]"], "secret": ["a1[a2],a3[32]"]},
    "poly1305": {"public": ["a0[16]"], "secret": ["a1[a2],a3[32]"]},
    "sha256": {"public": ["a0[32]"], "secret": ["a1[a2]"]},
}
COPY = """main: beqz a2, 2f
1: {}
   lbu t0, 0(a1)
   sb t0, 0(a0)
   addi a0, a0, 1; addi a1, a1, 1; addi a2, a2, -1
   bnez a2, 1b
2: fence; ret"""


def prove(name, text=None, contract="ct-seq", suffix=".c"):
    file = write(name + suffix, text) if text else CRYPTO / f"{name}.c"
    options = {"entry": name, "max_length": 20, **POLICIES[name]}
    return revizor_rtl.check(file, contract, prove=True, **options)


@pytest.fixture(autouse=True)
def _no_glance(monkeypatch, request):
    """The prover must refuse a leak by itself, whatever the search before it finds."""
    if "variant" not in request.node.name:
        monkeypatch.setattr(
            "revizor_rtl.oracles.software.proof.prover.leaks_readily", lambda *_: False
        )


def edited(name, old, new):
    text = (CRYPTO / f"{name}.c").read_text()
    assert text.count(old) == 1
    return text.replace(old, new)


@pytest.mark.parametrize("name", POLICIES)
def test_the_corpus_is_proved_for_every_length(name):
    report = prove(name)
    assert (report["verdict"], report["bounded"], report["proof"]["proved"]) == (
        "secure",
        False,
        True,
    )
    assert min(report["proof"][key] for key in ("loops", "obligations", "invariants")) > 0


LEAK = '__asm__ volatile("nop");'
CHACHA, POLY = "    out[i] = in[i]", "  if (length > 0) {"


@pytest.mark.parametrize(
    ("name", "old", "new", "verdict", "reason"),
    [
        ("chacha20", CHACHA, f"if (in[i] == 7) {LEAK}{CHACHA}", "leak", ""),
        ("chacha20", CHACHA, f"if (i == 1000000 && in[i]) {LEAK}{CHACHA}", "unknown", "outcome"),
        ("chacha20", "i < length", "i <= length", "unknown", "can leave its buffer"),
        ("poly1305", POLY, f"if (h[0] & 1) {LEAK}{POLY}", "leak", ""),
        (
            "poly1305",
            "length -= 16) absorb",
            f"length -= 16) if (length == 99999 && key[3]) {LEAK} else absorb",
            "unknown",
            "may depend",
        ),
    ],
)
def test_a_leaking_variant_is_refused_even_beyond_the_searchs_bounds(
    name, old, new, verdict, reason
):
    report = prove(name, edited(name, old, new))
    assert (report["verdict"], report["proof"]["proved"]) == (verdict, False)
    assert reason in report["reason"]


@pytest.mark.parametrize("name", ["chacha20", "poly1305"])
def test_fenced_code_is_proved_under_speculation(name):
    program = fence_branches(load_program(CRYPTO / f"{name}.c"))
    assert prove(name, format_program(program), "ct-cond", ".s")["verdict"] == "secure"
    program = program.rewrite(lambda i: [i, FENCE] if i.op in ("sb", "sh", "sw") else [i])
    assert prove(name, format_program(program), "ct-cond-bpas", ".s")["verdict"] == "secure"


def test_a_loop_that_can_overrun_on_a_wrong_path_needs_its_fence():
    def verdict(first, contract):
        policy = {"public": ["a0[a2]"], "secret": ["a1[a2]"], "max_length": 4}
        return revizor_rtl.check(write("p.s", COPY.format(first)), contract, prove=True, **policy)[
            "verdict"
        ]

    assert [verdict("", "ct-seq"), verdict("fence", "ct-cond-bpas")] == ["secure", "secure"]
    assert verdict("", "ct-cond") == "unknown"


@pytest.mark.parametrize(
    ("name", "secret", "contract", "verdict"),
    [
        ("pht-bounds-check", "secret", "ct-cond", "leak"),
        ("pht-bounds-check-masked", "secret", "ct-cond", "secure"),
        ("pht-loop-overrun", "secret", "ct-cond", "leak"),
        ("pht-loop-masked", "secret", "ct-cond-bpas", "secure"),
        ("pht-declassify", "a0,secret", "ct-seq", "secure"),
        ("pht-declassify", "a0,secret", "ct-cond", "leak"),
        ("pht-declassify-fenced", "a0,secret", "ct-cond", "secure"),
        ("pht-far", "a0", "ct-cond", "unknown"),  # a proof has no window
        ("stl-overwrite", "a0", "ct-bpas", "leak"),
        ("stl-overwrite-fenced", "a0", "ct-bpas", "secure"),
        ("stl-two-loads", "a0", "ct-bpas", "leak"),
        ("seq-cancels-by-algebra", "a0", "ct-seq", "secure"),
        ("seq-jump-table", "a0", "ct-seq", "leak"),
    ],
)
def test_litmus(name, secret, contract, verdict):
    report = revizor_rtl.check(
        LITMUS / f"{name}.s", contract, secret=[secret], prove=True, window=32
    )
    assert report["verdict"] == verdict


@pytest.mark.parametrize("prove", [False, True])
@pytest.mark.parametrize("name", ["pht-declassify-fenced", "stl-overwrite-fenced"])
def test_a_fence_protects_nothing_under_a_contract_that_passes_it(name, prove):
    def verdict(passes):
        text = f"observation: [ct]\nexecution: [cond, bpas]\nwindow: 32\npasses_fences: {passes}"
        policy = {"secret": ["a0,secret" if "pht" in name else "a0"], "prove": prove}
        return revizor_rtl.check(LITMUS / f"{name}.s", write("c.yaml", text), **policy)["verdict"]

    assert (verdict("no"), verdict("yes")) == ("secure", "leak")


@pytest.mark.parametrize("theory", [Integers(), BitVectors()], ids=["integers", "bit-vectors"])
def test_boogie_never_rules_out_an_operations_true_value(theory):
    """Each procedure asserts that a term differs from its value, so each must fail."""
    random, lines = Random(0), list(theory.prelude)
    x, y = (t.variable(t.Origin(name)) for name in "xy")
    corners = (0, 1, 31, 0xFF0, t.SIGN, t.MASK, 0x1234_5678, 0xDEAD_BEEF)
    operations = [op for op in t.OPERATORS if op not in ("ite", "shared")] * 8
    for number, op in enumerate(operations):
        a, b = random.choice(corners), random.choice(corners) & (31 if "sh" in op else t.MASK)
        term = t.make(
            op, (x, random.choice((y, b))), 0, 1 if op in ("eq", "ult", "slt") else t.MASK
        )
        theory.lowered = {x: (theory.constant(a), False), y: (theory.constant(b), False)}
        theory.lowered[term] = theory.operation(term)
        value = theory.constant(Valuation({(x.args[0], 0): a, (y.args[0], 0): b})(term))
        claim = f'assert {{:msg "obligation {number} fails"}} {theory.word(term)} != {value};'
        lines.append(f"procedure p{number}() {{ {claim} }}")
    answer = find_boogie().run("\n".join(lines), False, Limits())
    assert sorted(answer.failed) == list(range(len(operations)))


@pytest.fixture
def fake_boogie(monkeypatch):
    def install(body, version="3.5.8"):
        Path("cache/boogie/bin").mkdir(parents=True)
        script = f"#!{sys.executable}\nimport os, sys, time\n"
        script += (
            f"if '/version' in sys.argv: print('Boogie version {version}'); sys.exit()\n{body}"
        )
        write("cache/boogie/bin/boogie", script).chmod(0o755)

    monkeypatch.setenv("REVIZOR_CACHE", "cache")
    return install


def prove_trivially(**options):
    return revizor_rtl.check(write("p.s", "ret"), "ct-seq", secret=["a0"], prove=True, **options)


SUMMARY = "print('Boogie program verifier finished with {}')"


@pytest.mark.parametrize(
    "body",
    [
        "os.abort()",
        "",
        "print('1 type checking errors')",
        SUMMARY.format("1 verified, 0 errors") + "; sys.exit(9)",
    ],
)
def test_a_crash_of_boogie_is_an_error(fake_boogie, body):
    fake_boogie(body)
    with pytest.raises(ToolError, match="Boogie failed"):
        prove_trivially()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (SUMMARY.format("1 verified, 0 errors, 1 time out"), "1 time out"),
        (SUMMARY.format("0 verified, 0 errors"), "did not verify every procedure"),
        ("time.sleep(600)", "ran out of time"),
    ],
)
def test_an_unfinished_proof_is_unknown(fake_boogie, body, reason):
    fake_boogie(body)
    report = prove_trivially(timeout=3)
    assert (report["verdict"], reason in report["reason"]) == ("unknown", True)


def test_an_old_boogie_is_refused(fake_boogie):
    fake_boogie("", version="2.4.1")
    with pytest.raises(ToolError, match=r"2\.4\.1, and 3 or later"):
        prove_trivially()


def test_without_boogie_the_message_says_how_to_get_it():
    arguments = "check", write("p.s", "ret"), "--contract", "ct-seq", "--secret", "a0", "--prove"
    done = revizor(*arguments, REVIZOR_CACHE="empty", PATH="/nowhere")
    assert (done.returncode, "revizor setup" in done.stderr) == (3, True)


@pytest.mark.parametrize(
    ("contract", "message"), [("sct-psf", "sct-psf has psf"), ("ct-btb", "only as sct bounds them")]
)
def test_other_clauses_are_refused(contract, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.check(write("p.s", "ret"), contract, secret=["a0"], prove=True)


TARGETS = [x for x in litmus_cases() if x.contract == "sct" and x.path.name[:3] in ("btb", "rsb")]


@pytest.mark.parametrize("case", TARGETS, ids=str)
def test_wrong_targets_are_proved_harmless_exactly_where_they_are(case):
    report = revizor_rtl.check(case.path, "sct", prove=True, **case.policy)
    assert (report["verdict"], report["proof"]["proved"]) == (
        case.verdict,
        case.verdict == "secure",
    )


@pytest.mark.parametrize("mask", [15, 511, 8191])
@pytest.mark.parametrize("array", ["key", "copy", "constants"])
def test_a_load_from_an_array_of_any_size_is_as_secret_as_the_array(array, mask):
    text = f"""unsigned char key[8192], table[256], constants[8192] = {{1}};
    volatile unsigned char copy[8192];
    int main(unsigned i) {{ copy[5] = key[0]; return table[{array}[i & {mask}]]; }}"""
    report = revizor_rtl.check(write("p.c", text), "ct-seq", secret=["key"], prove=True)
    assert report["verdict"] == ("secure" if array == "constants" else "leak")


def test_a_call_through_a_table_is_proved():
    text = """int f(int x) { return x + 1; } int g(int x) { return 3 * x; }
    int (*const functions[2])(int) = {f, g};
    int main(int which, int x) { return functions[which & 1](x) + 1; }"""
    report = revizor_rtl.check(write("p.c", text), "ct-seq", secret=["a1"], prove=True)
    assert report["verdict"] == "secure"
