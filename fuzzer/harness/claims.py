"""Holds a manifest to what is measured of its core, before any verdict rests on it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from revizor_rtl.contracts.clause import clause_named
from revizor_rtl.fuzzer.harness import measuring
from revizor_rtl.fuzzer.harness.measuring import Link, Measured, measure
from revizor_rtl.fuzzer.workers.pool import isolated
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.support.cache import cached, content_key
from revizor_rtl.support.errors import RevizorError, UsageError

_MARGIN = 2  # over a measured bound, for a manifest that states none
_CORE = {
    "memory",
    "isa",
    "stubs",
    "prepare",
    "buses",
}  # with the build, all that a measure depends on


def measured(design: Design, build: Build, link: Link) -> Measured | None:
    """None for a design that cannot run the programs: whatever runs on it next will say why."""

    def make(entry: Path) -> None:
        found = isolated(partial(measure, build, link, design))
        (entry / "measured.json").write_text(json.dumps([*found[:-1], sorted(found.clauses)]))

    facts = design.manifest.model_dump_json(include=_CORE), repr(design.parameters())
    key = content_key([build.library.parent.name, *facts, Path(measuring.__file__).read_bytes()])
    try:
        entry = cached("measures", key, make)
    except RevizorError:
        return None
    found = Measured(*json.loads((entry / "measured.json").read_text()))
    line_bytes = found.line_bytes if design.manifest.memory.data_cache else None
    return found._replace(
        line_bytes=line_bytes, clauses=frozenset(map(clause_named, found.clauses))
    )


def refutations(design: Design, found: Measured) -> Iterator[UsageError]:
    """One for each value that the manifest states and the core belies."""
    speculation, memory = design.manifest.speculation, design.manifest.memory
    stated = speculation.model_fields_set
    if "window" in stated and found.window > speculation.window:
        yield UsageError(
            f"speculation.window is {speculation.window}, and the core has run "
            f"{found.window} instructions on a wrong path",
            "Raise it to the most that the core can run, such as the size of its reorder buffer.",
        )
    if "nesting" in stated and found.nesting > speculation.nesting:
        yield UsageError(
            f"speculation.nesting is {speculation.nesting}, and the core has made "
            f"{found.nesting} wrong guesses on one path",
            "Raise it to the most branches and loads that the core can have unresolved.",
        )
    if "line_bytes" in memory.model_fields_set and (found.line_bytes or 128) < memory.line_bytes:
        yield UsageError(
            f"memory.line_bytes is {memory.line_bytes}, and a load that misses brings in "
            f"{found.line_bytes} bytes",
            f"Set it to {found.line_bytes}.",
        )


def completed(design: Design, found: Measured) -> Design:
    """The design with defaults that cover what was measured. Raises the first refutation."""
    for error in refutations(design, found):
        raise error.within(design.origin)
    speculation, memory = design.manifest.speculation, design.manifest.memory
    bounds = {
        key: min(_MARGIN * seen, most)
        for key, seen, most in (("window", found.window, 4096), ("nesting", found.nesting, 64))
        if seen > getattr(speculation, key)
    }
    line = {"line_bytes": min(memory.line_bytes, found.line_bytes or memory.line_bytes)}
    parts = {
        "speculation": speculation.model_copy(update=bounds),
        "memory": memory.model_copy(update=line),
    }
    return replace(design, manifest=design.manifest.model_copy(update=parts))
