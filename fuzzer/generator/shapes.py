"""The shapes that a config can ask of programs: basic blocks, and a share of memory accesses."""

from functools import partial

from revizor_rtl.fuzzer.generator.builder import Builder
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.profiles import Profile, offered
from revizor_rtl.fuzzer.generator.statements import GENERAL_KINDS, fault, skip_if
from revizor_rtl.support.errors import UsageError

ACCESSES = ("load", "store")
_STRAIGHT = tuple(
    kind for kind in GENERAL_KINDS if kind.group not in ("", "branch") or kind.generate is fault
)
_WEIGHT = 4096  # of all kinds together, which leaves little to a program's favoured ones


def blocks(counts: range, successors: range) -> Profile:
    """Programs of one function, whose blocks branch only forward."""
    return Profile("blocks", _STRAIGHT, partial(_compose, counts, successors))


def _compose(counts: range, successors: range, b: Builder) -> None:
    count = b.header.pick(counts)
    entries: list[list[str]] = [[] for _ in range(count + 1)]  # labels, and those of the end
    for block in range(count):
        for label in entries[block]:
            b.place(label)
        later = count - 1 - block
        b.body(max(b.remaining - later, 0) // (later + 1))
        if not later:
            break
        c = b.take()
        if c.pick(successors) == 2 and b.ops["branch"]:
            entries[block + 2 + c.below(later)].append(skip_if(b, c))
        elif "jal" in b.allowed:
            entries[block + 1].append(label := b.label())
            b.emit("jal", to=label)
    for label in entries[count]:
        b.place(label)


def with_accesses(profile: Profile, features: Features, share: float) -> Profile:
    """The profile, with loads and stores as this share of its statements."""
    totals = {False: 0, True: 0}
    profile = profile._replace(kinds=offered(features, profile.kinds), seldom=())
    for kind in profile.kinds:
        totals[kind.group in ACCESSES] += kind.weight
    if not totals[True]:
        raise UsageError(f"the {profile.name} profile decides its own accesses", "Remove the key.")
    scales = {False: (1 - share) / totals[False], True: share / totals[True]}
    kinds = (
        kind._replace(weight=round(_WEIGHT * kind.weight * scales[kind.group in ACCESSES]))
        for kind in profile.kinds
    )
    return profile._replace(kinds=tuple(kind for kind in kinds if kind.weight))
