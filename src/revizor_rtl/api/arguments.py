"""Arguments that several functions take, checked and loaded."""

import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import get_args

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.cassandra.ranges import with_crypto
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import Policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.rtl.manifest.design import BTU_TRACES
from revizor_rtl.models.rtl.manifest.schema import BtuTraces
from revizor_rtl.support.errors import UsageError, suggest

Parameters = Mapping[str, int | str]

DEFAULT_MAX_LENGTH = 128


def text(path: str | Path | None) -> str | None:
    return None if path is None else str(path)


def names(values: Iterable[object]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def load_file(
    file: str | Path,
    entry: str | None,
    contract: Contract | None,
    named: Collection[str] = (),
    pads: bool = False,
) -> Program | Executable:
    from revizor_rtl.models.isa.toolchain.compiler import LANDING_PAD_FLAGS, OBJECT_FLAGS
    from revizor_rtl.models.isa.toolchain.loader import (
        load_program,
    )  # a campaign needs no toolchain

    pads |= contract is not None and contract.btb_targets == "landing-pads"
    flags = LANDING_PAD_FLAGS * pads + OBJECT_FLAGS * bool(contract and contract.object_bounds)
    return load_program(Path(file), entry, flags, named)


def load_subject(
    file: str | Path,
    entry: str | None,
    contract: Contract,
    policy: Policy,
    machine: Machine,
    max_length: int | None,
    crypto: Iterable[str] = (),
) -> Subject:
    check_range("--max-length", max_length, 1, 1 << 20)
    program = load_file(file, entry, contract, policy.symbols, machine.cfi)
    try:
        return Subject.of(
            with_crypto(program, crypto), policy, machine, max_length or DEFAULT_MAX_LENGTH
        )
    except UsageError as error:
        raise error.within(file) from None


def with_btu_traces(parameters: Parameters | None, method: str | None) -> Parameters | None:
    if method is None:
        return parameters
    if method.strip().lower() not in get_args(BtuTraces):
        raise UsageError(
            f"--btu-traces: unknown method '{method}'", suggest(method, get_args(BtuTraces))
        )
    return {**(parameters or {}), BTU_TRACES: method}


def check_parameters(parameters: Parameters | None, design: str | Path | None) -> None:
    if parameters and design is None:
        raise UsageError(
            "-G and --btu-traces change a design, and there is none", "Name one with --design."
        )


def check_range(flag: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise UsageError(f"{flag} must be between {least} and {most:,}, not {value}")


def check_seconds(flag: str, seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise UsageError(f"{flag} must be a positive number of seconds, not {seconds:g}")
