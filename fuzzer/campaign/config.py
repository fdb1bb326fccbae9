"""`-c`: Revizor's YAML configuration, in our terms: see docs/reference/revizor-configuration.md."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from revizor_rtl.contracts.clause import all_clauses, clause_named
from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.contracts.loader import MAX_NESTING, MAX_WINDOW, load_contract
from revizor_rtl.fuzzer.generator import shapes
from revizor_rtl.fuzzer.generator.builder import LEAST_REGISTERS
from revizor_rtl.fuzzer.generator.features import NAMES
from revizor_rtl.fuzzer.generator.profiles import Profile
from revizor_rtl.fuzzer.generator.records import MAX_STATEMENTS
from revizor_rtl.fuzzer.harness.classes import CLASS_SIZE, Drawing
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS
from revizor_rtl.models.isa.spec.table import GROUPS
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.documents import (
    Names,
    Schema,
    fold_key,
    listed,
    one_of,
    parse_document,
    validate,
)
from revizor_rtl.support.errors import UsageError, suggest
from revizor_rtl.support.files import read_text

VERSION = 1
MAX_FILES, MAX_BLOCKS = 32, 256
_REVIZORS_WINDOW, _REVIZORS_NESTING = 250, 30

# fmt: off
SILICON_KEYS = (
    "actors", "analyser", "analyser_outliers_threshold", "analyser_stat_threshold",
    "analyser_subsets_is_violation", "color", "coverage_type", "data_generator",
    "enable_fast_path_model", "enable_observation_filter", "enable_pre_run_flush", "enable_priming",
    "enable_speculation_filter", "executor", "executor_filtering_repetitions", "executor_mode",
    "executor_sample_sizes", "executor_taskset", "executor_warmups", "faults_allowlist", "fuzzer",
    "generator", "generator_faults_allowlist", "input_gen_probability_of_special_value",
    "instruction_set", "logging_modes", "minimizer_retries", "model_backend", "multiline_output",
    "x86_disable_div64", "x86_enable_hpa_gpa_collisions", "x86_executor_enable_prefetcher",
    "x86_executor_enable_ssbp_patch", "x86_generator_align_locks",
)
# fmt: on
OLDER_KEYS = {
    "input_gen_seed": "data_generator_seed",
    "input_gen_entropy_bits": "data_generator_entropy_bits",
}
OBSERVATIONS: dict[str, tuple[str | Atom, ...]] = {
    **{name: (f"{name}-seq",) for name in ("pc", "mem", "loads+stores+pc", "ct", "arch")},
    **{name: (name,) for name in ("ct-ni", "ct-nonspecstore")},
    **dict.fromkeys(("memory", "loads+stores", "l1d"), ("mem-seq",)),  # l1d only prints as lines
    "none": (),
    "ctr": ("ct-seq", Atom(Source.REGISTERS)),
}
EXECUTIONS: dict[str, tuple[str, ...]] = {
    **{str(clause): (clause,) for clause in all_clauses()},
    **dict.fromkeys(("seq", "no_speculation"), ()),
    **dict.fromkeys(("delayed-exception-handling", "nullinj-fault"), ("fault",)),
    "conditional_br_misprediction": ("cond",),
    "cond-bpas": ("cond", "bpas"),
}
_CLASSES = [name for name in GROUPS if name in NAMES]
_INCLUDE = re.compile(
    r"""^file[ \t]*:[ \t]*!include[ \t]+(["']?)(.*?)\1[ \t]*(#.*)?$""", re.I | re.M
)
_X86_CATEGORY = re.compile(r"\w+-\w+", re.A)


def _among(known: Any, what: str) -> AfterValidator:
    return AfterValidator(lambda names: tuple(one_of(name, [*known], what) for name in names))


_Instructions = Annotated[Names, _among(NAMES, "instruction, class or feature")]
_Registers = Annotated[Names, _among(REGISTER_NUMBERS, "RISC-V register")]
_Seed = Annotated[int, Field(ge=0, lt=1 << 64)]
_Blocks = Annotated[int, Field(ge=1, le=MAX_BLOCKS)]
_Successors = Annotated[int, Field(ge=1, le=2)]
_Nesting = Annotated[int, Field(ge=1, le=MAX_NESTING)]


class Config(Schema):
    version: Literal[1] = 1
    contract_observation_clause: Annotated[Names, _among(OBSERVATIONS, "observation clause")] = ()
    contract_execution_clause: Annotated[Names, _among(EXECUTIONS, "execution clause")] = ()
    model_min_nesting: _Nesting | None = None
    model_max_nesting: _Nesting | None = None
    model_max_spec_window: Annotated[int, Field(ge=1, le=MAX_WINDOW)] | None = None
    program_size: Annotated[int, Field(ge=1, le=MAX_STATEMENTS)] | None = None
    avg_mem_accesses: Annotated[float, Field(ge=0, le=MAX_STATEMENTS)] | None = None
    min_bb_per_function: _Blocks | None = None
    max_bb_per_function: _Blocks | None = None
    min_successors_per_bb: _Successors | None = None
    max_successors_per_bb: _Successors | None = None
    program_generator_seed: _Seed = 0
    data_generator_seed: _Seed = 0
    data_generator_entropy_bits: Annotated[int, Field(ge=1, le=32)] = 32
    inputs_per_class: Annotated[int, Field(ge=1, le=1024)] = CLASS_SIZE
    instruction_categories: Annotated[Names, _among(_CLASSES, "class of instructions")] = ()
    instruction_allowlist: _Instructions = ()
    instruction_blocklist: _Instructions = ()
    instruction_blocklist_append: _Instructions = ()
    register_allowlist: _Registers = ()
    register_blocklist: _Registers = ()

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        for key in ("model_{}_nesting", "{}_bb_per_function", "{}_successors_per_bb"):
            least, most = (getattr(self, key.format(end)) for end in ("min", "max"))
            if least and most and least > most:
                raise ValueError(f"{key.format('min')} is more than {key.format('max')}")
        if min(self.blocked_registers, default=32) <= GP:
            raise ValueError("register_blocklist: every program needs zero, ra, sp and gp")
        if 31 - GP - len(self.blocked_registers) < LEAST_REGISTERS:
            raise ValueError(f"register_blocklist: leave at least {LEAST_REGISTERS} of x4 to x31")
        return self

    @property
    def names_contract(self) -> bool:
        return bool(self.contract_observation_clause or self.contract_execution_clause)

    def contract(self) -> Contract:
        observations = self.contract_observation_clause or ("ct",)
        atoms = [
            atom
            for name in observations
            for part in OBSERVATIONS[name]
            for atom in (load_contract(part).observation if isinstance(part, str) else [part])
        ]
        names = (x for name in self.contract_execution_clause for x in EXECUTIONS[name])
        clauses = frozenset(map(clause_named, names))
        execution = [str(clause) for clause in all_clauses() if clause in clauses] or ["seq"]
        name = "-".join(["+".join(observations), *execution])
        bounds, is_ni = (_REVIZORS_WINDOW, _REVIZORS_NESTING), "ct-ni" in observations
        return Contract(name, tuple(dict.fromkeys(atoms)), clauses, *bounds, observer_data=is_ni)

    def bounded(self, contract: Contract) -> Contract:
        window = self.model_max_spec_window or contract.window
        nesting = self.model_max_nesting or max(contract.nesting, self.model_min_nesting or 1)
        return replace(contract, window=window, nesting=nesting)

    def instructions(self) -> tuple[set[str], set[str]]:
        """To include, and to exclude."""
        classes = {*self.instruction_categories}
        include = {*self.instruction_allowlist} | classes & {"system"}
        exclude = {*self.instruction_blocklist, *self.instruction_blocklist_append}
        return include, (exclude | ({*_CLASSES} - classes if classes else set())) - include

    @property
    def blocked_registers(self) -> frozenset[int]:
        lists = self.register_blocklist, self.register_allowlist
        blocked, allowed = (frozenset(REGISTER_NUMBERS[name] for name in x) for x in lists)
        return blocked - allowed

    @property
    def drawing(self) -> Drawing:
        entropy = self.data_generator_entropy_bits
        return Drawing(self.inputs_per_class, entropy, self.data_generator_seed)

    def blocks(self) -> Profile | None:
        """What is not given is as in Revizor, as far as what is given allows."""
        least, most = self.min_bb_per_function, self.max_bb_per_function
        fewest, widest = self.min_successors_per_bb, self.max_successors_per_bb
        if not (least or most or fewest or widest):
            return None
        counts = range(least or 1, (most or max(least or 1, 2)) + 1)
        return shapes.blocks(counts, range(fewest or widest or 2, (widest or 2) + 1))


def load_config(path: Path, include_dir: Path | None, warn: Progress) -> Config:
    table = _read(path, include_dir, [])
    ignored = [key for key in table if key in SILICON_KEYS]
    categories = listed(table.get("instruction_categories"))
    if categories and all(_X86_CATEGORY.fullmatch(str(name)) for name in categories):
        ignored.append("instruction_categories")
    for key in table.keys() - {*Config.model_fields, *SILICON_KEYS}:
        known = [*Config.model_fields, *SILICON_KEYS]
        raise UsageError(f"{path}: unknown key '{key}'", suggest(key, known))
    config = validate(Config, {k: v for k, v in table.items() if k not in ignored}, path)
    if ignored:
        names = ", ".join(ignored)
        warn(f"warning: {path}: ignored, since they are for Revizor on x86 silicon: {names}")
    return config


def _read(path: Path, include_dir: Path | None, seen: list[Path]) -> dict[str, Any]:
    """A file's own keys replace those that it includes."""
    seen.append(path)
    if len(seen) > MAX_FILES:
        problem = f"{seen[0]}: it includes itself, or more than {MAX_FILES} files"
        raise UsageError(problem, f"The last was {path}.")
    text, table = read_text(path), dict[str, Any]()
    for _, name, _ in _INCLUDE.findall(text):
        places = [folder / name for folder in (path.parent, include_dir or Path())]
        found = next((place for place in places if os.path.isfile(place)), None)
        if found is None:
            raise UsageError(
                f"{path}: cannot find the included '{name}'", "Give its folder with -I."
            )
        table |= _read(found, include_dir, seen)
    text = _INCLUDE.sub("", text)
    is_empty = not re.sub(r"(?m)#.*|^---", "", text).strip()
    own: dict[str, Any] = {}
    for key, value in ({} if is_empty else parse_document(text, path, "yaml", VERSION)).items():
        name = OLDER_KEYS.get(fold_key(key), fold_key(key))
        if name in own:
            raise UsageError(f"{path}: the key '{key}' is given twice")
        own[name] = value
    return table | own
