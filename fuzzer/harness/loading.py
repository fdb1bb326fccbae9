"""Loads a user's program as a contract and a design need it."""

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.options import ProgramOptions
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.support.errors import UsageError


def machine_for(
    options: ProgramOptions, program: Program | Executable, contract: Contract | None
) -> Machine:
    """Where there is no design. Without --isa, it has whatever the program may use."""
    isa = options.chosen_isa or program.isa
    if contract and contract.hides_branches and (isa.xlen, isa.alignment) != (32, 4):
        problem = (
            f"{options.file}: {contract.name} is only for RV32 without compressed instructions"
        )
        raise UsageError(problem, "Build it with -march=rv32im.")
    return Machine(isa=isa)


def _needs(
    options: ProgramOptions, contract: Contract | None, machine: Machine | None
) -> tuple[list[str], Isa]:
    """The compiler's flags, and what to build for. A design's compressed forms are for C alone,
    since they would change the distances that assembly may count on.
    """
    # A campaign on generated programs needs no toolchain.
    from revizor_rtl.models.isa.toolchain.compiler import LANDING_PAD_FLAGS, OBJECT_FLAGS

    isa = options.chosen_isa or RV32IM
    if machine and not options.isa:
        is_c = all(path.suffix.lower() in (".c", ".json") for path in options.sources.files)
        isa = machine.isa if is_c else machine.isa.uncompressed()
    has_pads = bool(machine and machine.cfi) or bool(
        contract and contract.btb_targets == "landing-pads"
    )
    flags = LANDING_PAD_FLAGS * has_pads + OBJECT_FLAGS * bool(contract and contract.object_bounds)
    return flags, isa


def compile_ahead(options: ProgramOptions, contract: Contract) -> None:
    """For `reusing_objects`."""
    from revizor_rtl.models.isa.toolchain.project import compiled

    compiled(options.sources, *_needs(options, contract, None))


def load_file(
    options: ProgramOptions, contract: Contract | None, machine: Machine | None
) -> Program | Executable:
    """`machine` is the design's, if there is one."""
    from revizor_rtl.models.isa.toolchain.loader import load_program

    flags, isa = _needs(options, contract, machine)
    program = load_program(options.sources, options.entry, flags, options.policy.symbols, isa)
    if not options.crypto:
        return program
    from revizor_rtl.fuzzer.harness.defence import defences  # `check` needs none of them

    try:
        for defence in defences():
            program = defence.select(program, options.crypto) if defence.select else program
    except UsageError as error:
        raise error.within(options.file) from None
    return program
