"""Narrows the difference between two inputs, so that one leak is left to explain."""

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.causes.transient import reach
from revizor_rtl.models.isa.emulator.model import Status
from revizor_rtl.models.rtl.sim.environment import Setting
from revizor_rtl.oracles.hardware.equivalence import Relation

_MAX_TRIALS = 64
_READING_STEPS = 50_000


def is_alike(bench: Bench, a: bytes, b: bytes, is_equal: bool) -> bool:
    """Whether both end and declassify the same. With `is_equal`, the contract must call them so."""
    first, second = bench.model.run(SEQUENTIAL, [a, b])
    if second.status != Status.ENDED or first.released != second.released:
        return False
    return not is_equal or bench.relation(a, b) is Relation.EQUAL


def narrow(bench: Bench, setting: Setting, a: bytes, b: bytes, is_equal: bool) -> bytes:
    """Return an input that takes few of its words from `b` and the rest from `a`.

    Like `b`, it differs from `a` on the RTL, and is alike in the sense of `is_alike`.
    """

    def mixed(offsets: list[int]) -> bytes:
        words = bytearray(a)
        for at in offsets:
            words[at : at + 4] = b[at : at + 4]
        return bytes(words)

    def leaks(offsets: list[int]) -> bool:
        (result,) = bench.run(setting, [candidate := mixed(offsets)])
        differs = result.digests[:] != reference.digests[:] and not result.hung
        return differs and is_alike(bench, a, candidate, is_equal)

    (reference,) = bench.run(setting, [a])
    kept = [at for at in range(0, len(a), 4) if a[at : at + 4] != b[at : at + 4]]
    if kept[2:]:  # most words are never read, on any path
        with bench.model.within(_READING_STEPS):
            _, read = bench.model.run_tainted(reach(bench.manifest.speculation), [a])
        likely = [at for at in kept if any(read[at : at + 4])]
        kept = likely if 0 < len(likely) < len(kept) and leaks(likely) else kept
    parts, trials = 2, 0
    while len(kept) > 1 and parts <= len(kept) and trials < _MAX_TRIALS:
        cuts = [len(kept) * part // parts for part in range(parts + 1)]
        for part in range(parts):
            trials += 1
            if leaks(option := kept[: cuts[part]] + kept[cuts[part + 1] :]):
                kept, parts = option, max(parts - 1, 2)
                break
        else:
            parts = min(2 * parts, max(len(kept), parts + 1))
    return mixed(kept)
