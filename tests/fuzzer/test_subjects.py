"""A user's program on the RTL: `fuzz -t`, `check --design`, and who is blamed."""

import pytest
from helpers import CRYPTO, LITMUS, linked_elf, loaded_bench, target, values, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.oracles.software.symbolic import semantics
from revizor_rtl.oracles.software.symbolic.terms import and_


def fuzz(file, contract, design, secret, **options):
    return revizor_rtl.fuzz(contract, design, file=file, secret=[secret], seed=1, jobs=1, **options)


@pytest.mark.parametrize(
    ("name", "secret", "contract", "design", "blame", "cause"),
    [
        ("seq-address", "a0", "ct-seq", "no-spec", "software", "sequential"),
        ("seq-division", "a0", "ct-seq", "no-spec", "software", "sequential"),
        ("seq-division", "a0", "loads+stores+pc-seq", "no-spec", "hardware", "sequential"),
        ("pht-bounds-check", "secret", "ct-seq", "baseline", "hardware", "pht"),
        ("pht-bounds-check", "secret", "ct-cond", "baseline", "software", "pht"),
        ("pht-bounds-check", "secret", "sct", "baseline", "software", "pht"),
    ],
)
def test_blame(name, secret, contract, design, blame, cause):
    (found,) = fuzz(LITMUS / f"{name}.s", contract, design, secret, programs=200)["findings"]
    assert (found["kind"], found["blame"], found["cause"]) == ("leak", blame, cause)
    (again,) = revizor_rtl.reproduce(found["path"])["findings"]
    assert again["signature"] == found["signature"]


def test_sct_blames_hardware_for_what_no_directive_explains():
    (found,) = fuzz(write("p.s", "sll a1, a1, a0"), "sct", "picorv32", "a0", programs=5)["findings"]
    assert (found["blame"], found["cause"]) == ("hardware", "sequential")


@pytest.mark.parametrize(
    ("name", "design"), [("pht-bounds-check", "no-spec"), ("pht-bounds-check-fenced", "baseline")]
)
def test_either_repair_hides_the_secret(name, design):
    report = fuzz(LITMUS / f"{name}.s", "ct-seq", design, "secret", programs=100)
    assert (report["verdict"], report["compared"]) == ("none", 3200)


def test_buffers_of_any_length():
    options = {"entry": "poly1305", "public": ["a0[16]"], "programs": 2}
    report = fuzz(CRYPTO / "poly1305.c", "ct-seq", "no-spec", "a1[a2],a3[32]", **options)
    assert (report["verdict"], report["compared"], report["exercised"]["traps"]) == ("none", 64, 0)


def test_a_leak_of_the_program_hides_none_of_the_hardware():
    program = write("p.s", "div a3, a3, a0; sll a3, a3, a1; beqz a0, 1f; nop; 1: ret")
    report = fuzz(program, "ct-seq", "picorv32", "a0,a1", programs=10, nonstop=True)
    assert {found["blame"] for found in report["findings"]} == {"hardware", "software"}


def test_inputs_that_declassify_different_values_are_not_compared():
    text = "andi a0, a0, 3; {}; beqz a0, 1f; nop; 1: ret"
    report = fuzz(write("p.s", text.format("declassify a0")), "ct-seq", "no-spec", "a0", programs=5)
    assert (report["verdict"], report["compared"]) == ("none", 160)
    assert fuzz(write("p.s", text.format("nop")), "ct-seq", "no-spec", "a0", programs=5)["findings"]


def test_without_secrets_it_compares_what_the_contract_calls_equal():
    (found,) = fuzz(write("p.s", "sll a1, a1, a0"), "ct-seq", "picorv32", "", programs=5)[
        "findings"
    ]
    assert found["blame"] == "hardware"


def test_a_program_that_always_traps_is_inconclusive():
    report = fuzz(
        write("p.s", "lw a1, 0(a1); div a0, a0, a0"),
        "ct-seq",
        "no-spec",
        "a0",
        programs=2,
        registers={"a1": 0},
    )
    assert (report["verdict"], "always trapped" in report["reason"]) == ("inconclusive", True)


def test_a_linked_files_own_data_is_an_input_wherever_it_lies():
    file = linked_elf("la t0, key; lbu t0, 0(t0); beqz t0, 1f; nop; 1: ret\n.data\nkey: .zero 99")
    assert fuzz(file, "ct-seq", "no-spec", "key", programs=20)["verdict"] == "violation"
    (leak,) = revizor_rtl.check(file, "ct-seq", secret=["key"], design="no-spec")["leaks"]
    assert leak["on_design"]["finding"]


def test_a_finding_on_a_linked_file_replays():
    file = linked_elf("lbu t0, 0(a0); beqz t0, 1f; nop; 1: ret")
    (found,) = fuzz(file, "ct-seq", "no-spec", "a0[1]", programs=20)["findings"]
    file.unlink()
    assert revizor_rtl.reproduce(found["path"])["findings"][0]["blame"] == "software"


@pytest.mark.parametrize(
    ("contract", "options", "message"),
    [
        ("sct", {"profile": "general"}, "needs a policy"),
        ("ct-seq", {"secret": ["a0"]}, "Name it with -t"),
        ("ct-seq", {"file": "p.s", "exclude": ["div"]}, "-t replaces it"),
    ],
)
def test_flags_that_do_not_go_together(contract, options, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.fuzz(contract, **options)


def test_hardware_is_not_blamed_unless_the_z3_semantics_agrees(monkeypatch):
    bench = loaded_bench(
        "sll a1, a1, a0; andi a0, a0, 0; add a0, a0, gp; lw a0, 0(a0)", target("picorv32")
    )
    setting = Setting(Environment(), [], 100_000)
    a, b = (bench.image.pack_input(values(a0=amount)) for amount in (4, 28))
    assert bench.diagnose_pair(setting, a, b).blame == "hardware"
    right = semantics.function_of

    def wrong(operation, *rest):
        return (
            (lambda x, _: and_(x, 0xFF))
            if operation.mnemonic == "andi"
            else right(operation, *rest)
        )

    monkeypatch.setattr(semantics, "function_of", wrong)
    diagnosis = bench.diagnose_pair(setting, a, b)
    assert (diagnosis.blame, "disagree" in diagnosis.detail) == ("unknown", True)


def test_a_witness_is_made_to_leak_on_a_design_that_speculates_and_not_on_one_that_does_not():
    def attempt(design):
        file = LITMUS / "pht-bounds-check.s"
        report = revizor_rtl.check(file, "ct-cond", secret=["secret"], design=design)
        assert (report["verdict"], report["design"]) == ("leak", design)
        return report["leaks"][0]["on_design"]

    found = attempt("baseline")["finding"]
    assert (found["cause"], found["blame"]) == ("pht", "software")
    assert revizor_rtl.reproduce(found["path"])["verdict"] == "violation"
    assert revizor_rtl.reproduce(found["path"], design="no-spec")["verdict"] == "none"
    hidden = attempt("no-spec")
    assert (hidden["finding"], hidden["executions"]) == (None, 1000)


@pytest.mark.parametrize("design", ["no-spec", "picorv32"])
def test_no_copy_of_a_secret_register_is_left_in_memory(design):
    text = "mv a1, a0; li t0, 0x50000028; lw t0, 0(t0); andi t0, t0, 1; beqz t0, 1f; nop; 1: ret"
    assert fuzz(write("p.s", text), "ct-seq", design, "a0", programs=2)["verdict"] == "none"
