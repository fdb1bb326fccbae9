"""`Plan`: what a user's settings come to, checked and loaded, before any RTL is built."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.campaign.choices import (
    default_design,
    hardening_for,
    profile_for,
    select_profile,
)
from revizor_rtl.fuzzer.campaign.config import Config, load_config
from revizor_rtl.fuzzer.generator import shapes
from revizor_rtl.fuzzer.generator.actors import ACTORS
from revizor_rtl.fuzzer.generator.case import Case, generate
from revizor_rtl.fuzzer.generator.features import NAMES, PAGING, PRIVILEGE, Features
from revizor_rtl.fuzzer.generator.profiles import Profile, usable_kinds
from revizor_rtl.fuzzer.generator.records import USUAL_STATEMENTS
from revizor_rtl.fuzzer.harness.classes import Drawing
from revizor_rtl.models.isa.program.exposure import checked_contract
from revizor_rtl.models.rtl.manifest.design import Design, load_design
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.documents import fold
from revizor_rtl.support.errors import UsageError, known_names

_PATHS = ("contract", "design", "config", "include_dir", "template", "file", "accept")


@dataclass(frozen=True)
class Settings:
    """A campaign's arguments, as they were given. Its state file keeps them."""

    contract: str | None = None
    design: str | None = None
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    config: str | None = None
    include_dir: str | None = None
    programs: int | None = None
    timeout: float | None = None
    inputs: int | None = None
    seed: int | None = None
    nonstop: bool = False
    accept: str | None = None
    engine: str | None = None
    observers: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    profile: str | None = None
    scenarios: tuple[int | str, ...] = ()
    without: tuple[str, ...] = ()
    program_size: int | None = None
    template: str | None = None
    file: str | None = None
    entry: str | None = None
    secret: tuple[str, ...] = ()
    public: tuple[str, ...] = ()
    registers: Mapping[str, int | str] = field(default_factory=dict)
    max_length: int | None = None
    crypto: tuple[str, ...] = ()
    other_files: tuple[str, ...] = ()
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    cflags: str | None = None
    cc: str | None = None

    def over(self, others: "Settings") -> "Settings":
        """The others, with those of these that are given."""
        blank, names = Settings(), (entry.name for entry in fields(self))
        given = (name for name in names if getattr(self, name) != getattr(blank, name))
        return replace(others, **{name: getattr(self, name) for name in given})

    def seen_from(self, folder: Path) -> "Settings":
        """With the files that are in that folder, where the current one has none of that name."""
        moved = {name: folder / path for name in _PATHS if (path := getattr(self, name))}
        texts = {
            name: str(path)
            for name, path in moved.items()
            if os.path.lexists(path) and not os.path.isfile(getattr(self, name))
        }
        for name in ("contract", "design"):  # a built-in name may be a folder's too
            if not os.path.isfile(texts.get(name, "")):
                texts.pop(name, None)
        lists = {
            name: tuple(x if os.path.lexists(x) else str(folder / x) for x in getattr(self, name))
            for name in ("other_files", "include_dirs")
        }
        return replace(self, **texts, **lists)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Plan:
    contract: Contract
    design: Design
    config: Config
    features: Features
    profile: Profile
    statements: int  # in each program, or 0 for several sizes

    @property
    def drawing(self) -> Drawing:
        return self.config.drawing

    def case(self, data: bytes) -> Case:
        return generate(data, self.features, self.profile)


def config_of(config: str | Path | None, include_dir: str | Path | None, warn: Progress) -> Config:
    folder = Path(include_dir) if include_dir else None
    return Config() if config is None else load_config(Path(config), folder, warn)


def contract_of(contract: str | Path | None, config: Config) -> Contract:
    """A flag wins over the config's clauses, and has its bounds."""
    if contract is None and config.names_contract:
        return config.bounded(config.contract())
    return config.bounded(checked_contract("ct-seq" if contract is None else contract))


def make_plan(settings: Settings, warn: Progress = quiet) -> Plan:
    config = config_of(settings.config, settings.include_dir, warn)
    contract = contract_of(settings.contract, config)
    if contract.object_bounds:
        problem = f"{contract.name} needs to know a program's objects, so only `check` decides it"
        raise UsageError(problem, "Fuzz ct-cond-bpas.")
    design = load_design(settings.design or default_design(contract), settings.parameters)
    features = _features(settings, config, design, contract)
    statements = settings.program_size or config.program_size or 0
    if settings.template is not None:
        from revizor_rtl.fuzzer.generator.template import load_template  # it needs the toolchain

        template = load_template(Path(settings.template), features, design.unsupported)
        if PRIVILEGE in features.allowed and not template.inputs:
            problem = f"{settings.template}: it names no actors, and this campaign needs them"
            raise UsageError(problem, "Start each one's code with a label: `actor.observer.user:`.")
        profile, statements = template.profile(), template.statements
    else:
        profile = _profile(settings, config, contract, design, features, statements)
    if unused := [key for key in _unused_keys(settings) if key in config.model_fields_set]:
        warn(f"warning: {settings.config}: ignored, since -t gives the code: {', '.join(unused)}")
    if contract.needs_policy and not (profile.secret if settings.file is None else settings.secret):
        raise UsageError(
            f"{contract.name} compares inputs that differ only in secrets, so it needs a policy",
            "Use --profile procedures, or give a program and its secrets: -t FILE --secret NAME.",
        )
    if settings.file is None and profile.extension not in ("", *design.manifest.isa.extensions):
        raise UsageError(
            f"the {profile.name} profile needs the {profile.extension} extension, "
            f"which the design '{design.name}' lacks",
            "Choose another --design or --profile.",
        )
    return Plan(contract, design, config, features, profile, statements)


def _unused_keys(settings: Settings) -> list[str]:
    words = ["program_size", "avg_mem", "_bb"] * (bool(settings.template) or bool(settings.file))
    words += ["instruction_", "register_", "entropy"] * bool(settings.file)
    return [key for key in Config.model_fields if any(word in key for word in words)]


def _features(settings: Settings, config: Config, design: Design, contract: Contract) -> Features:
    """A flag wins over the config."""
    problem = "unknown instruction, class or feature"
    include = known_names(settings.include, NAMES, f"--include: {problem}")
    exclude = known_names(settings.exclude, NAMES, f"--exclude: {problem}")
    allowed, blocked = config.instructions()
    if settings.file is None and (
        contract.observer_data or fold(settings.profile or "") == ACTORS.name
    ):
        if PRIVILEGE in design.unsupported | exclude:
            problem = f"{contract.name} needs actors" if contract.observer_data else "actors"
            raise UsageError(
                f"{problem} in user mode, which is excluded or which '{design.name}' lacks",
                "If the core has it, say so with isa.modes in its manifest.",
            )
        allowed = allowed | {PRIVILEGE, PAGING} - design.unsupported
    lists = include | (allowed - exclude), exclude | (blocked - include)
    return replace(Features.of(design, *lists), blocked=config.blocked_registers)


def _profile(
    settings: Settings,
    config: Config,
    contract: Contract,
    design: Design,
    features: Features,
    statements: int,
) -> Profile:
    named = settings.profile or profile_for(contract, settings.scenarios)
    if PRIVILEGE in features.allowed:
        if fold(named or ACTORS.name) != ACTORS.name:
            raise UsageError(f"the {named} profile has no actors", f"Leave out {PRIVILEGE}.")
        named = ACTORS.name
    profile = None if settings.profile else config.blocks()
    if profile and named:
        problem = f"{settings.config}: its basic-block keys do not apply to the {named} profile"
        raise UsageError(problem, "Remove them.")
    profile = profile or select_profile(
        named or design.manifest.profile, features, settings.scenarios
    )
    profile = hardening_for(profile, contract, settings.without)
    if features.blocked and profile.harden and profile is not ACTORS:
        problem = (
            f"{settings.config}: the {profile.name} profile's passes choose their own registers"
        )
        raise UsageError(problem, "Remove register_blocklist.")
    if (accesses := config.avg_mem_accesses) is not None:
        size = statements or USUAL_STATEMENTS
        if accesses > size:
            raise UsageError(
                f"{settings.config}: avg_mem_accesses is more than the {size} statements"
            )
        profile = shapes.with_accesses(profile, features, accesses / size)
    usable_kinds(features, profile.kinds)
    return profile
