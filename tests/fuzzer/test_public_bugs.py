"""Mutants of PicoRV32 that mirror bugs which were reported in Ibex and in PicoRV32."""

from importlib.resources import files

import pytest
from helpers import write

import revizor_rtl
from revizor_rtl.fuzzer.harness.signatures import matches

SOURCE = files("pythondata_cpu_picorv32") / "verilog/picorv32.v"
DECLARATIONS, LAST_WORD = "reg cpuregs_write;", "if (!CATCH_MISALIGN) begin"
MUTANTS = {
    "hang-after-load-backward-branch-jump": {
        DECLARATIONS: """reg [2:0] seen;
            wire [6:0] major = dbg_insn_opcode[6:0];
            always @(posedge clk) if (!resetn) seen <= 0; else if (dbg_next) seen <= {
                seen[2] || seen[1] && major == 7'h6f,
                seen[0] && major == 7'h63 && dbg_insn_opcode[31],
                major == 7'h03};""",
        LAST_WORD: "if (seen[2]) decoder_trigger <= 0;",
    },
    "illegal-word-runs": {  # 0x2820d013 is one of these
        LAST_WORD: """if (cpu_state == cpu_state_ld_rs1 && (dbg_insn_opcode & 32'hfe00707f)
            == 32'h28005013) begin
            mem_do_rinst <= mem_do_prefetch; cpu_state <= cpu_state_fetch; end""",
    },
    "misaligned-load-writes": {
        "if (resetn && cpuregs_write && latched_rd)": """if (resetn && mem_do_rdata && latched_rd
            && mem_wordsize == 0 && reg_op1[1:0]) cpuregs[latched_rd] <= mem_rdata; else""",
    },
}


def signatures(name, programs, more=""):
    text = SOURCE.read_text()
    for anchor, addition in MUTANTS[name].items():
        assert text.count(anchor) == 1
        text = text.replace(anchor, f"{addition} {anchor}")
    manifest = f'extends = "picorv32"\nsources = ["{write("mutant.v", text)}"]\n{more}'
    manifest += "\nparameters.BARREL_SHIFTER = 1"  # or the netlist would find its shifter's leak
    design = write("mutant.toml", manifest)
    found = revizor_rtl.fuzz(design=design, programs=programs, inputs=1, seed=1, include=["faults"])
    return [one["signature"] for one in found["findings"]]


@pytest.mark.parametrize(
    ("name", "blamed"),
    [*zip(MUTANTS, ["hang:branch", "architectural:illegal", "architectural:load"], strict=True)],
    ids=["hang", "illegal", "misaligned"],
)
def test_it_is_caught(name, blamed):
    (found,) = signatures(name, 40_000)
    assert matches(blamed, found)


def test_a_deviation_excuses_the_loaded_register():
    kinds = (f'{{ kind = "misaligned-{x}-writes", reason = "known" }}' for x in ("load", "store"))
    assert signatures("misaligned-load-writes", 1000, f"deviations = [{', '.join(kinds)}]") == []
