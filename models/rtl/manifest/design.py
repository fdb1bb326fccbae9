"""`Design`: a manifest with its parents merged in, its overrides applied and its files found."""

import glob
import os
import re
import shlex
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import tomli_w

from revizor_rtl.models.isa.program import stubs
from revizor_rtl.models.isa.program.encoding import assemble, lay_out
from revizor_rtl.models.isa.program.ir import Line
from revizor_rtl.models.isa.program.machine import EXECUTE, READ, WRITE, Machine, Privileges, Region
from revizor_rtl.models.isa.spec.table import COMPRESSED, MNEMONICS_BY_NAME, TABLE, Isa
from revizor_rtl.models.rtl.manifest.file_list import Sources
from revizor_rtl.models.rtl.manifest.schema import (
    MEMORY_REFERENCES,
    VERSION,
    BtuTraces,
    Manifest,
    RegionSpec,
    Trap,
)
from revizor_rtl.support.cache import cache_root, content_key
from revizor_rtl.support.documents import fold, fold_key, listed, read_document, validate
from revizor_rtl.support.errors import UsageError, suggest
from revizor_rtl.support.programs import package_folder

_BUILTIN = Path(__file__).parent.parent / "designs"
_PACKAGE, _CHECKOUT, _GENERATED = "package:", "checkout:", "generated:"
_CASE_MATTERS = ("parameters", "defines", "tie_offs", "variants")
_PATH_KEYS = ("sources", "include_dirs", "dpi_sources")
_KEEPS = "keeps"

BTU_TRACES = "btu-traces"
"""Among overrides, this is the manifest's `btu_traces`. No RTL parameter can have such a name."""

Table = dict[str, Any]
Parameters = Mapping[str, int | str]


class NotInstalled(UsageError):
    """A package that the manifest `requires` is missing, or its generator has not run."""

    @classmethod
    def of(cls, origin: Path) -> "NotInstalled":
        name = origin.stem if origin.parent == _BUILTIN else shlex.quote(str(origin))
        problem = f"the design '{origin.stem}' is not installed"
        return cls(problem, f"Run `revizor setup --design {name}`.")


OF_PRIVILEGE = ("privilege", "paging", "interrupts", "bus-errors")
"""The generator's features that need some part of the privileged architecture."""


@dataclass(frozen=True)
class Design:
    name: str
    origin: Path
    manifest: Manifest
    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    dpi_sources: tuple[Path, ...]
    defines: dict[str, str | int]  # with those of the file lists
    own: Table  # what the user's files and overrides say, over the built-in design they extend
    given: dict[str, int | str]  # the overrides alone, as with -G

    @property
    def is_builtin(self) -> bool:
        return self.origin.parent == _BUILTIN

    def to_toml(self) -> str:
        """A manifest that gives this design from any folder."""
        own = {key: value for key, value in self.own.items() if key != _KEEPS}
        return tomli_w.dumps({"version": VERSION} | own, multiline_strings=True)

    @property
    def isa(self) -> Isa:
        return self.manifest.isa.isa

    @property
    def unsupported(self) -> frozenset[str]:
        """Mnemonics, and the generator's features."""
        isa, own = self.manifest.isa, self.isa
        lacking = (op.mnemonic for op in TABLE if not own.has(op))
        named = (mnemonic for name in isa.unsupported for mnemonic in MNEMONICS_BY_NAME[name])
        features = set(get_args(Trap)) - set(isa.traps)
        features.add("misaligned-jump" if own.shorts else COMPRESSED)
        has = self.privileges
        present = "u" in has.modes, has.paging, has.interrupts, has.bus_errors and "u" in has.modes
        features.update(
            x for x, is_there in zip(OF_PRIVILEGE, present, strict=True) if not is_there
        )
        return frozenset(
            [*lacking, *named, *features, *["misaligned"] * (isa.misaligned == "trap")]
        )

    @property
    def privileges(self) -> Privileges:
        isa = self.manifest.isa
        if isa.trap == "halt":  # nothing goes on after a trap
            return Privileges("m", paging=False, bus_errors=False)
        return Privileges(
            isa.modes,
            isa.paging,
            isa.asid_bits,
            updates_pages=isa.accessed_and_dirty == "update",
            interrupts=isa.interrupts,
            bus_errors=isa.bus_errors,
            denies_first=isa.misaligned_priority == "low",
            pmp=isa.pmp,
            checks_pages=all(
                x.kind != "ignores-accessed-and-dirty" for x in self.manifest.deviations
            ),
        )

    def with_ports(self, ports: Container[str]) -> "Design":
        """Without the interrupts or bus errors that its wrapper has no port for.

        A manifest may extend one that claims them, and bring a wrapper of its own."""
        isa = self.manifest.isa
        has = {
            "interrupts": isa.interrupts and ("timer_i" in ports or "external_i" in ports),
            "bus_errors": isa.bus_errors and "dbus_error_i" in ports,
        }
        manifest = self.manifest.model_copy(update={"isa": isa.model_copy(update=has)})
        return replace(self, manifest=manifest)

    @property
    def overrides(self) -> dict[str, int | str]:
        """The parameters that differ from a built-in manifest's."""
        values = {name: self.manifest.parameters[name] for name in self.own.get("parameters", {})}
        if self.manifest.btu_traces != "analysis":
            values[BTU_TRACES] = self.manifest.btu_traces
        return {name: value for name, value in values.items() if value not in MEMORY_REFERENCES}

    def parameters(self) -> dict[str, int | str]:
        """Those of the RTL, which do not include a choice among variants."""
        values, variants = self.manifest.parameters, self.manifest.variants
        return self.resolved({name: x for name, x in values.items() if name not in variants})

    def resolved(self, values: Mapping[str, int | str]) -> dict[str, int | str]:
        """With addresses in place of the names for them."""
        memory = self.manifest.memory
        addresses: dict[int | str, int] = {
            "memory.reset_vector": memory.start,
            "memory.code": memory.code.base,
            "memory.data": memory.data.base,
            "memory.io": memory.io.base,
        }
        if memory.tables:
            addresses["memory.tables"] = memory.tables.base
        elif "memory.tables" in values.values():
            raise UsageError(f"{self.origin}: a value is memory.tables, and there is none")
        return {name: addresses.get(v, v) for name, v in values.items()}

    def machine(self, probe: bool = False) -> Machine:
        """This assembles the manifest's stubs, so call it once."""

        def region(spec: RegionSpec, permissions: int) -> Region:
            return Region(spec.base, spec.size, permissions, spec.bus_address)

        memory, isa = self.manifest.memory, self.manifest.isa
        machine = Machine(
            code=region(memory.code, READ | EXECUTE),
            data=region(memory.data, READ | WRITE),
            io=region(memory.io, READ | WRITE),
            reset_vector=memory.start,
            open_map=memory.open_map,
            line_bytes=memory.line_bytes,
            misaligned_traps=isa.misaligned == "trap",
            pmp=isa.access_faults == "pmp",
            trap_handler=isa.trap == "handler",
            data_cache=memory.data_cache,
            probe=probe,
            isa=self.isa,
            cfi="cfi" in isa.extensions,
            setup=self._stub("stubs.setup", self.manifest.stubs.setup),
            tables=region(memory.tables, READ | WRITE) if memory.tables else None,
            enter=self._stub("stubs.enter", self.manifest.stubs.enter),
            flush=self._stub("stubs.flush", self.manifest.stubs.flush),
            barrier=self._barrier(),
            boot=memory.boot,
            privileges=self.privileges,
        )
        flush = stubs.evicting(machine, memory.evict_bytes) if memory.evict_bytes else []
        has_port = memory.evict_port or self.manifest.buses.coherent
        flush += stubs.waiting_for_eviction(machine) if has_port else []
        return machine._replace(flush=(*machine.flush, *flush))

    def _barrier(self) -> bytes:
        instructions, labels = lay_out(self._stub("isa.barrier", self.manifest.isa.barrier), 0)
        if len(instructions) > 1:
            raise UsageError(f"{self.origin}: isa.barrier: it must be one instruction")
        return assemble(instructions, 0, labels)

    def _stub(self, name: str, text: str) -> tuple[Line, ...]:
        if not text.strip():
            return ()
        from revizor_rtl.models.isa.toolchain.loader import (
            load_fragment,
        )  # workers need no toolchain

        values = self.resolved(self.manifest.parameters).items()
        used = [(k, v) for k, v in values if isinstance(v, int) and re.search(rf"\b{k}\b", text)]
        try:
            return load_fragment(
                "".join(f".set {k}, {v}; " for k, v in used) + text, Path(name), self.isa.xlen
            )
        except UsageError as error:
            raise error.within(self.origin) from None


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


def builtin_designs() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.toml"))


def load_design(design: str | Path, parameters: Mapping[str, int | str] | None = None) -> Design:
    """Return a built-in design, or the one in a manifest file, with RTL parameters overridden."""
    path = _locate(str(design), Path())
    return _design(path, *_read_chain(path, ()), parameters)


def load_manifest(design: str | Path) -> Manifest:
    """It needs none of the design's files."""
    path = _locate(str(design), Path())
    return _manifest(path, *_read_chain(path, ()))


def _manifest(path: Path, inherited: Table, own: Table) -> Manifest:
    merged = _merge(inherited, own)
    merged.pop("extends", None)
    origin = path.stem if path.parent == _BUILTIN else path
    manifest = validate(Manifest, merged, origin)
    for name, variants in manifest.variants.items():
        if (value := manifest.parameters.get(name)) is None:
            continue
        if (variant := variants.get(str(value))) is None:
            raise UsageError(f"{origin}: {name} cannot be {value}", f"Give {', '.join(variants)}.")
        merged = _merge(merged, _normalise(variant.model_dump(exclude_none=True), path))
        manifest = validate(Manifest, merged, f"{origin}, with {name}={value}")
    return manifest


def design_of(table: Table, path: Path) -> Design:
    """The design that a manifest with this table would give, if it were at `path`."""
    return _design(path, {}, _normalise(table, path), None)


def _design(
    path: Path, inherited: Table, own: Table, parameters: Mapping[str, int | str] | None
) -> Design:
    values = dict(parameters or {})
    if BTU_TRACES in values:
        own = own | {"btu_traces": values.pop(BTU_TRACES)}
    if values:
        own = _merge(own, {"parameters": values})
    manifest = _manifest(path, inherited, own)
    is_namesake = path.parent != _BUILTIN and fold(path.stem) in builtin_designs()
    sources = Sources(folders=dict.fromkeys(_expand(manifest, "include_dirs", path)))
    for source in _expand(manifest, "sources", path):
        sources.add(source, path.parent)
    return Design(
        name=path.name if is_namesake else path.stem,
        origin=path,
        manifest=manifest,
        sources=tuple(sources.files),
        include_dirs=tuple(sources.folders),
        dpi_sources=_expand(manifest, "dpi_sources", path),
        defines=sources.defines | manifest.defines,
        own=own,
        given=dict(parameters or {}),
    )


def _locate(design: str, folder: Path) -> Path:
    if fold(design) in builtin_designs():
        return _BUILTIN / f"{fold(design)}.toml"
    path = folder / design
    if os.path.isfile(path) or path.suffix or "/" in design:
        return path
    raise UsageError(
        f"unknown design '{design}'",
        f"{suggest(design, builtin_designs())}\n"
        "`revizor designs` lists the built-in ones. A path names a manifest.",
    )


def _read_chain(path: Path, children: tuple[str, ...]) -> tuple[Table, Table]:
    """Return what built-in manifests say, and what the user's say over that."""
    if os.path.realpath(path) in children:
        raise UsageError(f"{path}: extends: the manifest extends itself")
    table = _normalise(read_document(path, "toml", VERSION), path)
    inherited: Table = {}
    own: Table = {}
    if "extends" in table:
        try:
            parent = _locate(str(table.pop("extends")), path.parent)
        except UsageError as error:
            raise error.within(f"{path}: extends") from None
        inherited, own = _read_chain(parent, (*children, os.path.realpath(path)))
        for parents in (inherited, own):  # another design may well leak more
            parents.pop(_KEEPS, None)
    if path.parent == _BUILTIN:
        return _merge(inherited, table), {"extends": path.stem}
    return inherited, _merge(own, table)


def _normalise(table: Table, path: Path) -> Table:
    """Fold the keys, so that tables merge, and anchor the paths to the file that gives them."""

    def folded(table: Table) -> Table:
        result: Table = {}
        for key, value in table.items():
            if fold_key(key) in result:
                raise UsageError(f"{path}: the key '{key}' is given twice")
            deeper = isinstance(value, dict) and fold_key(key) not in _CASE_MATTERS
            result[fold_key(key)] = folded(value) if deeper else value
        return result

    def anchor(pattern: Any) -> Any:
        if not isinstance(pattern, str) or pattern.startswith((_PACKAGE, _CHECKOUT, _GENERATED)):
            return pattern
        pattern = os.path.expanduser(pattern).replace("\\", "/")  # noqa: PTH111
        if os.path.exists(path.parent / pattern):  # its brackets are part of a name
            pattern = glob.escape(pattern)
        return str(Path(glob.escape(str(path.parent.absolute())), pattern))

    table = folded(table)
    for key in _PATH_KEYS:
        if key in table:
            table[key] = [anchor(pattern) for pattern in listed(table[key])]
    if "checkout" in table:
        table["checkout"] = anchor(table["checkout"])
    return table


def _merge(under: Table, over: Table) -> Table:
    """Tables merge key by key, and any other value replaces."""
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(under.get(key), dict)
        merged[key] = _merge(under[key], value) if both else value
    return merged


def generated_folder(manifest: Manifest) -> Path:
    """The entry of the cache in which its generator runs."""
    key = content_key([manifest.model_dump_json(include={"requires", "generator"})])
    return cache_root() / "generated" / key


def _expand(manifest: Manifest, key: str, origin: Path) -> tuple[Path, ...]:
    found: dict[Path, None] = {}
    for number, pattern in enumerate(getattr(manifest, key)):
        where = f"{origin}: {key}[{number}]"
        if pattern.startswith(_CHECKOUT):
            if not manifest.checkout:
                raise UsageError(f"{where}: it is in the checkout, and that key is missing")
            if not manifest.checkout.startswith(_PACKAGE):
                _matches(manifest.checkout, f"{origin}: checkout", origin, "folder")
            pattern = f"{manifest.checkout}/{pattern.removeprefix(_CHECKOUT)}"
        if pattern.startswith(_PACKAGE):
            package, _, rest = pattern.removeprefix(_PACKAGE).partition("/")
            folder = package_folder(package.replace("-", "_"))
            if folder is None:
                problem = f"{where}: the Python package '{package}' is not installed"
                if not manifest.requires:
                    raise UsageError(problem, "Install it with pip.")
                raise NotInstalled.of(origin)
            pattern = str(Path(glob.escape(str(folder)), rest))
        if pattern.startswith(_GENERATED):
            if not manifest.generator:
                raise UsageError(f"{where}: it is generated, and the key 'generator' is missing")
            if not (folder := generated_folder(manifest)).is_dir():
                raise NotInstalled.of(origin)
            pattern = str(Path(glob.escape(str(folder)), pattern.removeprefix(_GENERATED)))
        kind = "folder" if key == "include_dirs" else "file"
        found.update(dict.fromkeys(_matches(pattern, where, origin, kind)))
    return tuple(found)


def _matches(pattern: str, where: str, origin: Path, kind: str) -> list[Path]:
    paths = sorted(glob.glob(pattern))  # noqa: PTH207
    if kept := [Path(one).resolve() for one in paths if os.path.isdir(one) == (kind == "folder")]:
        return kept
    shown = os.path.relpath(pattern, origin.parent)
    shown = min(shown, pattern, key=len) if shown.startswith("..") else shown
    if paths:
        hint = f"For the files in it, write '{shown}/*.v'." * (kind == "file")
        raise UsageError(f"{where}: '{shown}' is not a {kind}", hint)
    wrong = Path(pattern)
    while not glob.glob(str(wrong.parent)):  # noqa: PTH207
        wrong = wrong.parent
    nearby = sorted(glob.glob(str(wrong.parent / "*")))  # noqa: PTH207
    raise UsageError(
        f"{where}: no {kind} matches '{shown}'",
        "Paths are relative to the manifest. "
        + suggest(wrong.name, [Path(near).name for near in nearby]),
    )
