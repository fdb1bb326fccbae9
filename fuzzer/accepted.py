"""Leaks that the user knows of, and the search for others that they may hide."""

import re
from collections import deque
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from revizor_rtl.contracts.contract import CAUSES
from revizor_rtl.fuzzer.bench import Bench
from revizor_rtl.fuzzer.finding import TRANSMITTERS, Diagnosis, Witness
from revizor_rtl.fuzzer.minimiser.narrow import narrow
from revizor_rtl.fuzzer.staging import glance, stage
from revizor_rtl.models.isa.instructions import GROUPS, TRANSFERS
from revizor_rtl.models.isa.program import NOP, Instruction, Program
from revizor_rtl.oracles.cause import BTU
from revizor_rtl.oracles.equivalence import Relation
from revizor_rtl.oracles.symbolic.limits import Limits
from revizor_rtl.oracles.symbolic.search import search
from revizor_rtl.oracles.symbolic.start import either
from revizor_rtl.oracles.symbolic.terms import workspace
from revizor_rtl.support import files
from revizor_rtl.support.errors import RevizorError, UsageError, suggest

VERSION = 1
_MAX_STEPS = 12
_STOP = r"stop:.+:\d+"
_SIGNATURES = [
    "architectural",
    "hang",
    "stop:crash",
    "stop:stuck",
    *(f"software:{name}" for name in ("ncal", "ncas", "stkl", "narg", "load", "line")),
    *(
        f"{blame}{cause}:{what}"
        for blame in ("", "software:", "unknown:")
        for cause in (*CAUSES.values(), BTU, "sequential", "unknown")
        for what in (
            {*GROUPS} if cause == "sequential" else {TRANSMITTERS.get(g, g) for g in GROUPS}
        )
        | {"unknown", "path"}
    ),
]


def read_accepted(path: Path) -> frozenset[str]:
    """One signature a line, with `#` for comments."""
    found = set()
    text = files.decode(files.read_bytes(path, 1 << 20), path)
    for number, line in enumerate(text.splitlines(), 1):
        name = re.sub(r"\s", "", line.partition("#")[0]).lower().lstrip("-").strip("\"',")
        if version := re.fullmatch(r"version[:=]?(\d{1,9})", name):
            if int(version[1]) > VERSION:
                raise UsageError(
                    f"{path}: format version {version[1]} is newer than this release",
                    "Upgrade revizor-rtl.",
                )
        elif name in _SIGNATURES or re.fullmatch(_STOP, name):
            found.add(name)
        elif name:
            problem = f"{path}:{number}: '{line.strip()[:60]}' is not a signature"
            raise UsageError(problem, suggest(name, sorted(_SIGNATURES)))
    return frozenset(found)


def matching(pattern: str) -> frozenset[str]:
    """The signatures that a pattern with `*` stands for. Raises `ValueError` if there are none."""
    if re.fullmatch(_STOP, pattern):
        return frozenset({pattern})
    if not pattern.strip("*"):
        raise ValueError(f"'{pattern[:60]}' is too wide\nWrite *:* for any leak of the hardware's.")
    words = re.sub(r"\*+", "*", pattern).split("*", 4)
    expression = "[^:]*".join(map(re.escape, words))
    found = frozenset(name for name in _SIGNATURES if re.fullmatch(expression, name))
    if not found:
        hint = suggest(pattern, [*sorted(_SIGNATURES), *(f"{x}:*" for x in CAUSES.values())])
        raise ValueError(f"'{pattern[:60]}' matches no signature\n{hint}")
    return found - {name for name in found if name.startswith("stop:") and pattern[:4] != "stop"}


def unmask(
    bench: Bench, witness: Witness, accepted: Container[str]
) -> tuple[Witness, Diagnosis] | None:
    """Find a leak that is not accepted, in a pair whose first difference is one that is.

    Each accepted leak is removed in two ways: by making the inputs agree on what it exposes, and by
    taking out its transmitter, in case the later leak exposes the same bytes.
    """
    pending = deque([witness])
    genuine: set[int] | None = None
    for _ in range(_MAX_STEPS):
        if not pending:
            break
        whole = pending.popleft()
        try:
            staged = stage(bench, whole)
        except RevizorError:
            continue
        if not glance(bench, whole, staged) or len(staged.inputs) < 2:
            continue
        image, (a, b) = bench.image, staged.inputs
        is_equal = not whole.secrets or (
            not bench.contract.needs_policy and bench.relation(a, b) is Relation.EQUAL
        )
        near = narrow(bench, staged.setting, a, b, is_equal)
        if (diagnosis := bench.diagnose_pair(staged.setting, a, near)) is None:
            continue

        first, second = whole.inputs
        if whole.program is not witness.program and diagnosis.blame == "software":
            genuine = _transmitters(bench, witness) if genuine is None else genuine
            if diagnosis.address not in genuine:  # the edit made this one
                continue
        if diagnosis.signature not in accepted:
            return replace(whole, inputs=(first, image.unpack_input(near, second))), diagnosis
        rest = bytes(x if x != z else y for x, y, z in zip(a, b, near, strict=True))
        if rest != a:
            pending.append(replace(whole, inputs=(first, image.unpack_input(rest, second))))
        if isinstance(whole.program, Program) and diagnosis.address:
            program = _without(whole.program, image.instruction_at(diagnosis.address))
            pending.append(replace(whole, program=program))
    return None


def _transmitters(bench: Bench, witness: Witness) -> set[int]:
    """Each instruction at which the contract tells the two inputs apart."""
    a, b = stage(bench, witness).inputs
    with workspace():
        found = search(bench.image, bench.contract, either(bench.image, a, b), Limits())
    return {violation.pc for violation in found.violations}


def _without(program: Program, transmitter: Instruction) -> Program:
    """Its operands still flow into its destination, so that what follows has them."""
    harmless = transmitter._replace(op="add", imm=0, symbol=None)
    if transmitter.op in TRANSFERS or not transmitter.rd:
        harmless = NOP
    return program.rewrite(lambda one: [harmless if one is transmitter else one])
