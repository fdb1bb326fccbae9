"""Planted bugs: edits to a copy of a design's RTL, which its campaign must catch."""

import glob
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w

from revizor_rtl.models.rtl.build.elaboration import search_path
from revizor_rtl.models.rtl.manifest.design import Design, load_design


@dataclass(frozen=True)
class Mutant:
    name: str
    design: str
    edits: Sequence[Sequence[str]]  # a source's name, text that it has once, and the new text
    slip: str = ""
    hard: bool = False  # it needs a rare state or value
    family: str = ""  # its file's name. Those of `blind` were written without sight of the search.
    transient: bool = False  # it lets a wrong path show, where the others need no guess
    campaign: Mapping[str, Any] = field(default_factory=dict)  # which the design itself passes

    def beside(self, other: "Mutant") -> "Mutant":
        """Both bugs in one design. On a port that both connect, each flips the bits that it would
        alone, so that one stall does not cover another.
        """
        edits = [list(edit) for edit in self.edits]
        for name, old, new in other.edits:
            shared = next((edit for edit in edits if edit[:2] == [name, old]), None)
            if shared is None:
                edits.append([name, old, new])
            elif old.startswith("."):
                values = (text[text.index("(") : -1] for text in (old, shared[2], new))
                shared[2] = f"{old.partition('(')[0]}({' ^ '.join(values)}),"
            else:  # each adds declarations to the line that it replaces
                kept = old.removesuffix(";")
                shared[2] += "\n" + new.replace(f"{kept},", "logic", 1).replace(old, "", 1)
        return replace(self, name=f"{self.name}+{other.name}", edits=edits)

    def write(self, folder: Path) -> Path:
        """Return the manifest of the edited design."""
        folder.mkdir(parents=True, exist_ok=True)
        design = load_design(self.design)
        sources = {source.name: source for source in design.sources}
        for name, old, new in self.edits:
            text = (sources.get(name) or _source(design, name)).read_text()
            if text.count(old) != 1:
                raise ValueError(f"{self.name}: {name} has '{old}' {text.count(old)} times")
            sources[name] = (folder / name).absolute()
            sources[name].write_text(text.replace(old, new))
        manifest = folder / f"{self.name}.toml"
        paths = [glob.escape(str(source)) for source in sources.values()]
        folders = [*map(str, search_path(design))]
        own: dict[str, object] = {"sources": paths, "include_dirs": folders}
        own["assertions"] = False  # the contract has to catch it
        manifest.write_text(tomli_w.dumps({"extends": self.design, **own}))
        return manifest


def _source(design: Design, name: str) -> Path:
    listed = (path for path in design.sources if path.name == name)
    return next(x for x in (*listed, *(x / name for x in search_path(design))) if x.exists())


def at_lines(name: str, design: str, patch: Iterable[Sequence[str]]) -> Mutant:
    """Each edit is a `FILE:LINE`, the first text there to change, and the new text."""
    loaded, old, new = load_design(design), dict[str, str](), dict[str, list[str]]()
    for place, before, after in patch:
        file, number = place.split(":")
        if file not in old:
            old[file] = _source(loaded, file).read_text()
        lines = new.setdefault(file, old[file].split("\n"))
        if before not in lines[int(number) - 1]:
            raise ValueError(f"{name}: {place} does not have '{before}'")
        lines[int(number) - 1] = lines[int(number) - 1].replace(before, after, 1)
    return Mutant(name, design, [(file, old[file], "\n".join(new[file])) for file in old])


def builtin_mutants() -> dict[str, Mutant]:
    """A file's top-level keys are defaults for the mutants in its tables."""
    mutants = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        document = tomllib.loads(path.read_text())
        for name, own in document.pop("mutants").items():
            fields = document | own
            if accept := fields["campaign"].get("accept"):
                fields["campaign"] = fields["campaign"] | {"accept": path.parent / accept}
            mutants[name] = Mutant(name, family=path.stem, **fields)
    return mutants
