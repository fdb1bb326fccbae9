"""Cassandra in the fuzzer: its branch traces, and programs that mix crypto and other code."""

import re
from collections.abc import Iterable
from functools import partial

from revizor_rtl.defences.cassandra import mixed
from revizor_rtl.defences.cassandra.compiler import TraceCompiler
from revizor_rtl.defences.cassandra.encoding import MAX_ELEMENTS, TABLE_BYTES
from revizor_rtl.defences.cassandra.ranges import MARK, with_crypto
from revizor_rtl.fuzzer.generator.profiles import Profile
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS
from revizor_rtl.fuzzer.harness.defence import Defence
from revizor_rtl.models.rtl.manifest.design import BTU_TRACES, Design
from revizor_rtl.support.errors import UsageError


def trace_compiler(design: Design) -> TraceCompiler:
    manifest = design.manifest
    if BTU_TRACES not in manifest.prepare:
        raise UsageError(
            f"the design '{design.name}' takes no branch traces",
            f"Choose a Cassandra design, or name {BTU_TRACES} in the manifest's `prepare`.",
        )
    if not manifest.memory.tables or manifest.memory.tables.size < TABLE_BYTES:
        raise UsageError(
            f"{design.origin}: {BTU_TRACES} needs a memory.tables of {TABLE_BYTES:#x} bytes"
        )
    elements = manifest.parameters.get("BtuElements", MAX_ELEMENTS)
    if not isinstance(elements, int) or not 2 <= elements <= MAX_ELEMENTS:
        raise UsageError(f"BtuElements must be a number from 2 to {MAX_ELEMENTS}, not {elements}")
    return TraceCompiler(manifest.btu_traces, elements)


def _tables(design: Design) -> TraceCompiler | None:
    is_wanted = BTU_TRACES in design.manifest.prepare or "btu_traces" in design.own
    return trace_compiler(design) if is_wanted else None


def _scenarios(values: Iterable[int | str]) -> list[int]:
    numbers: set[int] = set()
    text = values if isinstance(values, str) else " ".join(map(str, values))
    for item in text.replace(",", " ").split():
        span = re.fullmatch(r"([1-8])(?:-([1-8]))?", item)
        if not span or span[1] > (span[2] or span[1]):
            raise UsageError(f"--scenario: cannot read '{item}'", "Give 1 to 8, or a range: 1-6.")
        numbers.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(numbers)


def _with_scenarios(profile: Profile, values: Iterable[int | str]) -> Profile:
    numbers = _scenarios(values) or [*mixed.SCENARIOS]
    left_out = tuple(f"scenario {number}" for number in mixed.SCENARIOS if number not in numbers)
    return profile._replace(compose=partial(mixed.compose, numbers), left_out=left_out)


MIXED = Profile(
    "mixed",
    GENERAL_KINDS,
    partial(mixed.compose, [*mixed.SCENARIOS]),
    mixed.NEEDS,
    with_scenarios=_with_scenarios,
)
DEFENCE = Defence(
    profiles=(MIXED,), steps=(BTU_TRACES,), tables=_tables, marks=(MARK,), select=with_crypto
)
