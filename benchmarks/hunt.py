"""Audits each third-party core, with the catalogue's patches for its wrong results applied.

Two wrong results often share a signature, so accepting one would hide the other. On the patched
core any wrong result is new, and fails this, as does an inconclusive audit. Leaks are listed, to be
compared with the catalogue.
"""

import argparse
import os
import sys
import tomllib
from pathlib import Path

import revizor_rtl
from revizor_rtl.fuzzer.findings.stored_design import labelled
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.manifest.promises import kept_contract
from revizor_rtl.models.rtl.mutants import at_lines

CATALOGUE = Path(__file__).resolve().parent.parent / "corpora/catalogue"
SECURE = "DataIndTiming=1 WritebackStage=1 BranchTargetALU=1 ICache=1 RV32M=3"
CORES = {  # and the configurations that share a core's time. `Strict` excuses nothing.
    "picorv32": ["picorv32 Strict=1"],
    "ibex": ["ibex", f"ibex {SECURE}"],
    "vexriscv": ["vexriscv Strict=1", "vexriscv-linux Strict=1"],
    "cv32e40p": ["cv32e40p"],
    "cv32e40s": ["cv32e40s"],
    "cva5": ["cva5 Strict=1"],
    "cva6": ["cva6", "cva6-64"],
    "rocket": ["rocket"],
    "blackparrot": ["blackparrot Strict=1"],
    "coreblocks": ["coreblocks", "coreblocks-full"],
}
SAME_RTL = {"cva6-64": "cva6"}
LWU = "(decode_INSTRUCTION & 'h707f) == 'h6003"
SHIFT = "(decode_INSTRUCTION & 'h200307f) == 'h2001013"
SAME_BUGS = {
    "vexriscv-linux": [["VexRiscv_Linux.v:4685", "(! ", f"({LWU} || {SHIFT} || ! "]],
    "coreblocks-full": [
        [f"core.v:{line}", ";", " | CRAT.rollback_just_started;"] for line in (499628, 499630)
    ],
}


def mended(core, folder):
    causes = tomllib.loads((CATALOGUE / "causes.toml").read_text())
    patch = [*SAME_BUGS.get(core, ())]
    for case in revizor_rtl.corpus_list(CATALOGUE)["cases"]:
        ((label, outcome),) = case["expected"].items()
        if label.split()[0] in (core, SAME_RTL.get(core)) and outcome != "leak":
            patch += causes[case["name"]]["patch"]
    return at_lines(f"{core}-mended", core, patch).write(folder / "rtl" / core) if patch else core


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cores", nargs="*", default=CORES)
    parser.add_argument("--budget", type=float, default=3600, help="seconds for each core")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path("revizor-audit"))
    options, is_new = parser.parse_args(), False
    for label, shares in ((x, len(CORES[core])) for core in options.cores for x in CORES[core]):
        core, parameters = label.split()[0], labelled(label).overrides
        design, keeps = mended(core, options.folder), kept_contract(load_design(core))
        start = sum(os.times()[:4])
        report = revizor_rtl.audit(
            design,
            parameters=parameters,
            contracts=[keeps] if keeps and design != core else [],
            budget=options.budget / shares,
            seed=options.seed,
            resume=options.resume,
            working_dir=options.folder,
            progress=lambda text: print(text, file=sys.stderr),
        )
        found = ", ".join(f"`{x['name']}` {x['found_after']:.0f} s" for x in report["causes"])
        name, used = label.replace(" ", " -G "), sum(os.times()[:4]) - start
        print(f"| `{name}` | {used:,.0f} s | {report['executions']:,} | {found} |", flush=True)
        print(report["reason"], file=sys.stderr)
        is_new |= bool(report["reason"]) or any(one["kind"] != "leak" for one in report["causes"])
    return int(is_new)


if __name__ == "__main__":
    sys.exit(main())
