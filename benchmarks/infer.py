"""How long `infer` takes, and whether its contracts are sound and have nothing to spare.

Each contract is fuzzed afresh with another seed, and then once more without each of its atoms.
"""

import argparse
import glob
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import tomli_w

import revizor_rtl
from revizor_rtl.contracts.loader import dump_contract, load_contract
from revizor_rtl.models.rtl.manifest.design import load_design

DESIGNS = {
    "picorv32": ("picorv32", {}),
    "barrel": ("picorv32", {"BARREL_SHIFTER": 1}),
    "ibex": ("ibex", {}),
    "slow": ("ibex", {"RV32M": 1}),
    "independent": ("ibex", {"RV32M": 1, "DataIndTiming": 1}),
    "no-spec": ("no-spec", {}),
    "vexriscv": ("vexriscv", {}),
}
INPUTS, MOST_SECONDS = 32, 300


def quicker_ibex(folder):
    sources = [*load_design("ibex").sources, Path(__file__).resolve().with_name("wordwise_mux.sv")]
    manifest = {"extends": "ibex", "sources": [glob.escape(str(path)) for path in sources]}
    (folder / "quicker.toml").write_text(tomli_w.dumps(manifest))
    return folder / "quicker.toml"


def measure(design, parameters, options, folder):
    """Print the design's row, and return whether it meets the targets."""
    shared = {"parameters": parameters, "observers": ["timing"], "working_dir": folder}
    file = folder / "inferred.yaml"
    report = revizor_rtl.infer(design, output=file, seed=options.seed, **shared)
    shared |= {"programs": options.executions * 1001 // 1000 // INPUTS, "seed": options.seed + 1}

    def fuzz(contract, design=design, **changes):
        file.write_text(dump_contract(contract))
        return revizor_rtl.fuzz(file, design, minimize=False, **shared | changes)

    whole, for_long = load_contract(file), design
    if parameters.get("DataIndTiming"):
        for_long = quicker_ibex(folder)
        if len({fuzz(whole, one, programs=100)["cycles"] for one in (design, for_long)}) > 1:
            sys.exit("Ibex takes other cycles with the word-wise multiplexer")
    kept, caught = fuzz(whole, for_long), []
    for atom in whole.observation:
        others = tuple(other for other in whole.observation if other != atom)
        findings = fuzz(replace(whole, observation=others))["findings"]
        caught.append(findings[0]["found_at"] if findings else None)
    exposed = "; ".join(
        f"{', '.join(atom['of']) or 'all'}: {atom['text']} ({f'{at:,}' if at else 'missed'})"
        for atom, at in zip(report["atoms"], caught, strict=True)
    )
    name = " ".join([design, *(f"{key}={value}" for key, value in parameters.items())])
    fresh = (
        f"{kept['compared']:,}"
        if kept["verdict"] == "none"
        else f"broken at {kept['executions']:,}"
    )
    print(f"| `{name}` | {exposed} | {report['seconds']:.0f} s | {fresh} |", flush=True)
    is_quick = report["verdict"] == "survived" and report["seconds"] < MOST_SECONDS
    return is_quick and kept["verdict"] == "none" and all(caught)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(DESIGNS)}")
    parser.add_argument("--executions", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Design | Exposed | Inferred in | Fresh executions |")
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(*DESIGNS[name], options, Path(folder)) for name in options.names or DESIGNS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
