"""Loads a user's program as a contract and a design need it."""

from pathlib import Path

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.support.errors import UsageError


def load_file(
    options: ProgramOptions, contract: Contract | None, has_pads: bool
) -> Program | Executable:
    """With `has_pads`, the design checks landing pads."""
    # A campaign on generated programs needs no toolchain.
    from revizor_rtl.models.isa.toolchain.compiler import LANDING_PAD_FLAGS, OBJECT_FLAGS
    from revizor_rtl.models.isa.toolchain.loader import load_program

    has_pads |= contract is not None and contract.btb_targets == "landing-pads"
    flags = LANDING_PAD_FLAGS * has_pads + OBJECT_FLAGS * bool(contract and contract.object_bounds)
    program = load_program(Path(options.file), options.entry, flags, options.policy.symbols)
    if not options.crypto:
        return program
    from revizor_rtl.fuzzer.harness.defence import defences  # `check` needs none of them

    try:
        for defence in defences():
            program = defence.select(program, options.crypto) if defence.select else program
    except UsageError as error:
        raise error.within(options.file) from None
    return program
