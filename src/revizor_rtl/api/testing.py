"""`fuzz` and `run`: the functions that execute programs."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from revizor_rtl.api.arguments import (
    Parameters,
    check_range,
    check_seconds,
    checked_contract,
    load_file,
    load_subject,
    with_btu_traces,
)
from revizor_rtl.fuzzer import reports, storage
from revizor_rtl.fuzzer.accepted import read_accepted
from revizor_rtl.fuzzer.campaign import Campaign
from revizor_rtl.fuzzer.engines.choice import engine_name, make_engine
from revizor_rtl.fuzzer.execution import DEFAULT_MAX_INSTRUCTIONS, execute
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import hardening_for, profile_for, select_profile
from revizor_rtl.fuzzer.generator.records import MAX_STATEMENTS
from revizor_rtl.fuzzer.journal import save_journal
from revizor_rtl.fuzzer.reports import Report
from revizor_rtl.fuzzer.runner import DEFAULT_INPUTS, Recipe
from revizor_rtl.fuzzer.target import STRONG, Target
from revizor_rtl.fuzzer.workers import isolated
from revizor_rtl.hardening.btu.ranges import with_crypto
from revizor_rtl.models.isa.image import data_size
from revizor_rtl.models.isa.inputs import Input
from revizor_rtl.models.isa.linker import link
from revizor_rtl.models.isa.machine import Machine
from revizor_rtl.models.isa.policy import parse_assignments, parse_policy
from revizor_rtl.models.rtl.design import load_design
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import RevizorError, UsageError
from revizor_rtl.support.programs import usable_cores

_DEFAULT_SECONDS = 60.0
_ISA = Machine(sempe=True)


def fuzz(
    contract: str | Path,
    design: str | Path | None = None,
    *,
    parameters: Parameters | None = None,
    programs: int | None = None,
    inputs: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    working_dir: str | Path = "revizor-findings",
    nonstop: bool = False,
    observers: Iterable[str] = (STRONG,),
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    file: str | Path | None = None,
    entry: str | None = None,
    secret: Iterable[str] = (),
    public: Iterable[str] = (),
    registers: Mapping[str, int | str] | None = None,
    max_length: int | None = None,
    minimize: bool = True,
    accept: str | Path | None = None,
    profile: str | None = None,
    scenarios: Iterable[int | str] = (),
    btu_traces: str | None = None,
    crypto: Iterable[str] = (),
    without: Iterable[str] = (),
    engine: str | None = None,
    program_size: int | None = None,
    progress: Progress = quiet,
    watch: Callable[[Report], None] | None = None,
) -> Report:
    """Run a campaign, on generated programs or on the inputs of the one in `file`.

    `watch` gets the report so far, a few times a second.
    Ctrl-C ends the campaign cleanly and sets the report's `interrupted`.
    """
    check_range("-n", programs, 1, 1 << 48)
    check_range("-i", inputs, 1, 100_000)
    check_range("--seed", seed, 0, (1 << 64) - 1)
    check_range("--jobs", jobs, 1, 1024)
    check_range("--program-size", program_size, 1, MAX_STATEMENTS)
    check_seconds("--timeout", timeout)
    if programs is None and timeout is None:
        timeout = _DEFAULT_SECONDS

    checked = checked_contract(contract)
    policy = parse_policy(secret, public, registers or {})
    if file is None and (
        entry or max_length or public or crypto or policy != parse_policy((), (), {})
    ):
        flags = "--entry, --secret, --public, --set, --max-length and --crypto"
        raise UsageError(f"{flags} describe a program", "Name it with -t.")
    if file is not None and (include or exclude or profile or scenarios or without):
        flags = "--include, --exclude, --profile, --scenario and --without"
        raise UsageError(f"{flags} steer the generator, and -t replaces it")
    engine = engine_name(engine, has_subject=file is not None)
    if file is not None and program_size:
        raise UsageError("--program-size steers the generator, and -t replaces it")
    if checked.object_bounds:
        problem = f"{checked.name} needs to know a program's objects, so only `check` decides it"
        raise UsageError(problem, "Fuzz ct-cond-bpas.")
    design = design or (
        "libra" if checked.classes else "sempe" if checked.both_paths else "baseline"
    )
    chosen = load_design(design, with_btu_traces(parameters, btu_traces))
    features = Features.select(include, exclude, chosen.unsupported)
    default = "mixed" if scenarios else profile_for(checked) or chosen.manifest.profile
    shape = select_profile(profile or default, features, scenarios)
    shape = hardening_for(shape, checked, without)
    if checked.needs_policy and not (shape.secret if file is None else policy.secrets):
        raise UsageError(
            f"{checked.name} compares inputs that differ only in secrets, so it needs a policy",
            "Use --profile procedures, or give a program and its secrets: -t FILE --secret NAME.",
        )
    if file is None and shape.extension not in ("", *chosen.manifest.isa.extensions):
        raise UsageError(
            f"the {shape.name} profile needs the {shape.extension} extension, "
            f"which the design '{chosen.name}' lacks",
            "Choose another --design or --profile.",
        )
    accepted = frozenset[str]() if accept is None else read_accepted(Path(accept))
    storage.check_writable(Path(working_dir))
    target = Target.of(chosen, observers, progress)
    seed = secrets.randbits(32) if seed is None else seed
    subject = None
    if file is not None:
        subject = load_subject(file, entry, checked, policy, target.machine, max_length, crypto)
    settings = inputs or DEFAULT_INPUTS, nonstop, subject, accepted, shape, program_size or 0
    recipe = Recipe(target, checked, features, seed, *settings)

    driver = make_engine(engine, recipe, Path(working_dir), progress)
    campaign = Campaign(recipe, driver, Path(working_dir), programs, timeout, minimize)
    cores = usable_cores()
    campaign.run(
        jobs or cores, lambda: watch(reports.of_campaign(campaign)) if watch else None, progress
    )
    report = reports.of_campaign(campaign)
    try:
        save_journal(report, campaign.timeline, campaign.folder)
    except RevizorError as error:
        report["error"] = report["error"] or str(error)
    return report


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
        execution = isolated(partial(execute, image, values, target, sizes, checked, limit))
    except RevizorError as error:
        raise error.within(file) from None
    return reports.of_execution(execution, chosen.name if chosen else "isa")
