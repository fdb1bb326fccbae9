"""`harden`: rewrite a program for a defence, and check what comes out."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from revizor_rtl import results
from revizor_rtl.fuzzer.harness.defence import passes
from revizor_rtl.hardening.driver import Hardening, check_fits
from revizor_rtl.models.isa.program.caller import assumptions
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.isa.program.ir import is_barrier
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.toolchain.unit.writing import format_unit
from revizor_rtl.support.arguments import check_seconds, picked
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, suggest
from revizor_rtl.support.folders import check_output, write_file


def harden(
    file: str | Path | Iterable[str | Path],
    name: str,
    *,
    output: str | Path,
    entry: str | None = None,
    include_dirs: Iterable[str | Path] = (),
    defines: Iterable[str] = (),
    cflags: str | None = None,
    cc: str | None = None,
    secret: Iterable[str] = (),
    public: Iterable[str] = (),
    registers: Mapping[str, int | str] | None = None,
    linked: Iterable[str] = (),
    max_length: int | None = None,
    isa: str | None = None,
    contract: str | Path | None = None,
    tlo: bool = True,
    timeout: float | None = None,
) -> results.Hardened:
    """Apply the pass `name`. Nothing is written if the output leaks, or computes something else."""
    started, source = time.monotonic(), picked(ProgramOptions, locals())
    check_seconds("--timeout", timeout)
    if fold(name) not in passes():
        raise UsageError(f"unknown pass '{name}'", suggest(name, passes()))
    chosen = passes()[fold(name)]
    promised = checked_contract(contract or chosen.contract)
    check_fits(chosen, promised)
    path = check_output(Path(output), (".s", ".asm"))
    if os.path.realpath(path) in map(os.path.realpath, source.sources.files):
        raise UsageError(f"{output}: this is the input", "Name another file with -o.")

    hardening = Hardening(source, chosen, promised, tlo, timeout)
    unit, marked, hardened, checked = hardening.run()
    write_file(path, format_unit(unit, hardened, Path(source.file)))
    sites = [one for one in marked.instructions() if one.secret]
    return {
        "path": str(path),
        "pass": fold(name),
        "contract": promised.name,
        "verdict": checked.verdict if checked else "unchecked",
        "reason": "; ".join(checked.coverage.doubts) if checked else "--secret names nothing",
        "bounds": list(checked.coverage.bounds) if checked else [],
        "notes": list(checked.coverage.notes) if checked else [],
        "assumed": assumptions(hardening.subject(marked)),
        "branches": [
            (f"{one.source.file}:{one.source.line}: " if one.source else "")
            + format_instruction(one)
            for one in sites
        ],
        "fences": sum(map(is_barrier, hardened.instructions())),
        "instructions": len(hardened.instructions()),
        "instructions_before": len(unit.program.instructions()),
        "seconds": round(time.monotonic() - started, 3),
    }
