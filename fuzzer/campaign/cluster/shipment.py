"""`Shipment`: a recipe with the content of its design, for a machine that shares no files."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe
from revizor_rtl.fuzzer.harness.subject_runner import runner_for
from revizor_rtl.models.rtl.build import elaboration
from revizor_rtl.models.rtl.build.library import build, libraries
from revizor_rtl.models.rtl.build.verilator import find_verilator
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.support import files
from revizor_rtl.support.cache import cached, content_key

_MAX_FILE_BYTES = 256 << 20
_ENTERED = re.compile(r'^`line \d+ "(.*)" 1$', re.M)


@dataclass(frozen=True)
class Shipment:
    recipe: Recipe
    files: dict[Path, bytes]  # by their absolute paths where the campaign runs

    @classmethod
    def of(cls, recipe: Recipe) -> "Shipment":
        paths = sorted(_files(recipe.target.design))
        return cls(recipe, {path: files.read_bytes(path, _MAX_FILE_BYTES) for path in paths})

    def __call__(self) -> CaseRunner:
        """On a worker. Its cache builds a design once, for all its processes and campaigns."""
        target, design = self.recipe.target, self.recipe.target.design

        def unpack(root: Path) -> None:
            for folder in _under(root, *design.include_dirs, *(x.parent for x in self.files)):
                folder.mkdir(parents=True, exist_ok=True)
            for path, content in zip(_under(root, *self.files), self.files.values(), strict=True):
                path.write_bytes(content)

        names = map(os.fsencode, (*design.include_dirs, *self.files))
        root = cached("sources", content_key([*names, *self.files.values()]), unpack)
        here = replace(
            design,
            sources=_under(root, *design.sources),
            include_dirs=_under(root, *design.include_dirs),
            dpi_sources=_under(root, *design.dpi_sources),
        )
        target = replace(target, design=here, build=build(here))
        return runner_for(replace(self.recipe, target=target))


def _under(root: Path, *paths: Path) -> tuple[Path, ...]:
    return tuple(root.joinpath(*path.parts[1:]) for path in paths)


def _files(design: Design) -> set[Path]:
    """All that Verilator reads of it."""
    arguments = ["-E", *elaboration.source_arguments(design)]
    text = elaboration.run(design, find_verilator(), arguments, None)
    # It writes the bytes of a name as C does, such as \303\251 for an é.
    names = (x.encode().decode("unicode_escape").encode("latin-1") for x in _ENTERED.findall(text))
    read = [*(Path(os.fsdecode(name)) for name in names), *libraries(design, text)]
    paths = (*design.sources, *design.dpi_sources, *filter(os.path.isfile, read))
    return {Path(os.path.normpath(path.absolute())) for path in paths}
