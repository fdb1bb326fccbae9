"""The minimiser's passes over the inputs and the environment."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from revizor_rtl.fuzzer.findings.minimiser.search import Search
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.rtl.sim.environment import Environment

_Place = tuple[str | int, int]
"""A symbol or a register, and a byte of it."""


def _bytes(values: Input) -> dict[_Place, int]:
    found: dict[_Place, int] = {}
    for register, value in values.registers.items():
        if isinstance(value, int):
            found |= {(register, at): value >> 8 * at & 0xFF for at in range(4)}
    for name, content in values.memory.items():
        found |= {(name, at): byte for at, byte in enumerate(content)}
    return found


def _patched(values: Input, changes: Iterable[tuple[_Place, int]]) -> Input:
    registers = dict(values.registers)
    memory = {name: bytearray(content) for name, content in values.memory.items()}
    for (home, at), byte in changes:
        if isinstance(home, str):
            memory[home][at] = byte
        elif isinstance(value := registers.get(home, 0), int):
            registers[home] = value & ~(0xFF << 8 * at) | byte << 8 * at
    return Input(registers, {name: bytes(content) for name, content in memory.items()})


def differences(witness: Witness) -> dict[_Place, int]:
    """The bits in which the two inputs differ, by byte."""
    a, b = _bytes(witness.inputs[0]), _bytes(witness.inputs[-1])
    return {place: a[place] ^ b[place] for place in a if a[place] != b.get(place, a[place])}


def narrow_difference(search: Search) -> None:
    """First to the bytes, and then to the bits, that leak. Either input may give way."""
    for _ in range(2 if len(search.best.inputs) == 2 else 0):
        for bits in ([0xFF], [1 << bit for bit in range(8)]):
            witness, masks = search.best, differences(search.best)
            parts = [
                (at, mask & part) for at, mask in masks.items() for part in bits if mask & part
            ]
            if len(parts) > 1:
                search.shrink(parts, partial(_differing_in, witness, _bytes(witness.inputs[0])))
        masks = differences(search.best)
        if len(masks) > 1:  # one byte may do, with another value
            base = partial(_differing_in, search.best, _bytes(search.best.inputs[0]))
            search.first(base([(at, mask)]) for at in list(masks)[:8] for mask in (0x80, 0xFF, 1))
        if sum(mask.bit_count() for mask in differences(search.best).values()) == 1:
            break
        search.attempt(replace(search.best, inputs=search.best.inputs[::-1]))


def _differing_in(
    witness: Witness, first: dict[_Place, int], parts: list[tuple[_Place, int]]
) -> Witness:
    changed: dict[_Place, int] = {}
    for place, mask in parts:
        changed[place] = changed.get(place, first[place]) ^ mask
    a = witness.inputs[0]
    return replace(witness, inputs=(a, _patched(a, changed.items())))


def clear_inputs(search: Search) -> None:
    """Zero what the inputs share, and each training input, a word at a time."""
    for group in range(1 + len(search.best.training)):
        witness = search.best
        values, keep = _bytes((witness.inputs[0], *witness.training)[group]), differences(witness)
        words: dict[_Place, list[_Place]] = {}
        for place, byte in values.items():
            if byte and (group or place not in keep):
                words.setdefault((place[0], place[1] // 4), []).append(place)
        search.shrink(list(words), partial(_cleared, witness, group, words))


def _cleared(
    witness: Witness, group: int, words: dict[_Place, list[_Place]], kept: list[_Place]
) -> Witness:
    zeros = [(place, 0) for word in words.keys() - kept for place in words[word]]
    if not group:
        return replace(witness, inputs=tuple(_patched(one, zeros) for one in witness.inputs))
    training = list(witness.training)
    training[group - 1] = _patched(training[group - 1], zeros)
    return replace(witness, training=tuple(training))


def calm_environment(search: Search, latencies: bool) -> None:
    def changed(**fields: object) -> Witness:
        environment = search.best.environment._replace(**fields)  # type: ignore[arg-type]
        return replace(search.best, environment=environment)

    if not search.best.inputs[1:]:  # it may be a training run that hangs
        runs, fast = search.best.training, Environment(search.best.environment.seed)
        search.first(
            replace(search.best, inputs=(one,), training=runs[:number], environment=fast)
            for number, one in enumerate(runs)
        )
    search.shrink(search.best.environment.flushes, lambda kept: changed(flushes=tuple(kept)))
    search.shrink(search.best.environment.interrupts, lambda kept: changed(interrupts=tuple(kept)))
    search.shrink(search.best.training, lambda kept: replace(search.best, training=tuple(kept)))
    search.attempt(changed(stalls=0))
    most = search.best.environment.max_latency
    steady = (1, 2, 4, 8, 12, 16, 24) if latencies else (24,)
    search.first(changed(seed=0, min_latency=n, max_latency=n) for n in (*steady, most))
    if latencies:
        search.shrink(search.best.environment.warm, lambda kept: changed(warm=tuple(kept)))
