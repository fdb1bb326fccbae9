"""Narrows the difference between two inputs, so that one leak is left to explain."""

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.bench import Bench, Setting
from revizor_rtl.models.isa.model import Status
from revizor_rtl.oracles.equivalence import Relation

_MAX_TRIALS = 64


def narrow(bench: Bench, setting: Setting, a: bytes, b: bytes, is_equal: bool) -> bytes:
    """Return an input that takes few of its words from `b` and the rest from `a`.

    Like `b`, it differs from `a` on the RTL and declassifies the same values. With `is_equal`, it
    is also equal to `a` under the contract.
    """

    def mixed(offsets: list[int]) -> bytes:
        words = bytearray(a)
        for at in offsets:
            words[at : at + 4] = b[at : at + 4]
        return bytes(words)

    def is_alike(other: bytes) -> bool:
        first, second = bench.model.run(SEQUENTIAL, [a, other])
        if second.status != Status.ENDED or first.released != second.released:
            return False
        return not is_equal or bench.relation(a, other) is Relation.EQUAL

    kept = [at for at in range(0, len(a), 4) if a[at : at + 4] != b[at : at + 4]]
    parts, trials = 2, 0
    while len(kept) > 1 and parts <= len(kept) and trials < _MAX_TRIALS:
        cuts = [len(kept) * part // parts for part in range(parts + 1)]
        options = [kept[: cuts[part]] + kept[cuts[part + 1] :] for part in range(parts)]
        candidates = [mixed(option) for option in options]
        reference, *results = bench.run(setting, [a, *candidates])
        trials += parts
        for option, candidate, result in zip(options, candidates, results, strict=True):
            differs = result.digests[:] != reference.digests[:] and not result.hung
            if differs and is_alike(candidate):
                kept, parts = option, max(parts - 1, 2)
                break
        else:
            parts = min(2 * parts, max(len(kept), parts + 1))
    return mixed(kept)
