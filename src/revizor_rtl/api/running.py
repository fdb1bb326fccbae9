"""`run`: one execution of a program."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from revizor_rtl.api.arguments import (
    Parameters,
    check_range,
    load_file,
    with_btu_traces,
)
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.cassandra.ranges import with_crypto
from revizor_rtl.fuzzer.campaign import reports
from revizor_rtl.fuzzer.campaign.plan import checked_contract
from revizor_rtl.fuzzer.campaign.reports import Report
from revizor_rtl.fuzzer.harness.execution import DEFAULT_MAX_INSTRUCTIONS, execute
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.isa.emulator.model import MAX_OBSERVATIONS, Model, Status
from revizor_rtl.models.isa.program.image import Image, data_size
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import parse_assignments, parse_policy
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError, UsageError

_ISA = Machine(isa=Isa().with_secure_jumps())
_SMALLER_BOUNDS = ((250, 2), (32, 2), (32, 1))  # windows and nestings


def run(
    file: str | Path,
    design: str | Path = "baseline",
    *,
    parameters: Parameters | None = None,
    entry: str | None = None,
    registers: Mapping[str, int | str] | None = None,
    dump: Iterable[str] = (),
    contract: str | Path | None = None,
    max_instructions: int | None = None,
    btu_traces: str | None = None,
    crypto: Iterable[str] = (),
    secret: Iterable[str] = (),
    progress: Progress = quiet,
) -> Report:
    """Execute a C, assembly or ELF file once. The design `isa` is the model alone.

    `secret` are data symbols that keep their values, but on which no branch trace may rely.
    """
    check_range("--max-instructions", max_instructions, 1, 1 << 48)
    values = Input(parse_assignments(registers or {}))
    checked = None if contract is None else checked_contract(contract)
    policy = parse_policy(secret, (), {})
    if policy.buffers or policy.secret_registers:
        raise UsageError("--secret: `run` takes only data symbols", "Registers are set with --set.")
    unknown = tuple(policy.symbols)
    on_model = str(design).lower() == "isa"
    parameters = with_btu_traces(parameters, btu_traces)
    if on_model and parameters:
        raise UsageError("-G and --btu-traces change a design, and 'isa' has no RTL")
    chosen = None if on_model else load_design(design, parameters)
    has_pads = chosen is not None and "cfi" in chosen.manifest.isa.extensions
    program = load_file(file, entry, checked, unknown, has_pads)
    target = Target.of(chosen, progress=progress) if chosen else None

    try:
        program = with_crypto(program, crypto)
        image = target.link(program, unknown) if target else link(program, _ISA, unknown)
        sizes = {name: data_size(image.sizes, name) for name in dump}
        limit = max_instructions or DEFAULT_MAX_INSTRUCTIONS
        listed = checked and _listable(checked, image, values, limit)
        execution = isolated(partial(execute, image, values, target, sizes, listed, limit))
    except RevizorError as error:
        raise error.within(file) from None
    report = reports.of_execution(execution, chosen.name if chosen else "isa")
    if checked and listed and listed.execution:
        report |= {"window": listed.window, "nesting": listed.nesting}
        if listed != checked:
            progress(
                f"The whole {checked.name} trace is too long to list. This one has a window of "
                f"{listed.window} and a nesting of {listed.nesting}"
            )
    return report


def _listable(contract: Contract, image: Image, values: Input, limit: int) -> Contract:
    """The contract, or if its wrong paths are too many to list, the same with smaller bounds."""
    if not contract.execution:
        return contract
    model, packed = Model(limit), [image.pack_input(values)]
    model.load(image)
    smaller = [(min(contract.window, w), min(contract.nesting, n)) for w, n in _SMALLER_BOUNDS]
    for window, nesting in dict.fromkeys([(contract.window, contract.nesting), *smaller]):
        tried = replace(contract, window=window, nesting=nesting)
        with model.within(MAX_OBSERVATIONS // 4):
            if model.run(tried, packed)[0].status == Status.ENDED:
                break
    return tried
