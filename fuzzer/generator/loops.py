"""Statements with the control flow of crypto code: fixed counts, and branches on counters."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from revizor_rtl.fuzzer.generator.builder import SANDBOX_REACH, Builder, Choices
from revizor_rtl.fuzzer.generator.statements import (
    CALLS,
    GENERAL_KINDS,
    INDIRECT,
    Kind,
    call_one_of,
    callees,
    counting,
    free_counter,
    switch,
)
from revizor_rtl.models.isa.spec.registers import GP, ZERO

_MAX_ROUNDS = 24  # of small loops inside each other


@contextmanager
def fixed_loop(b: Builder, c: Choices, count: int, delay_one_in: int = 2) -> Iterator[None]:
    """What is generated inside runs `count` times, or once if no counter is free."""
    if (counter := free_counter(b)) is None:
        yield
        return
    b.emit("addi", counter, ZERO, imm=count)
    with counting(b, c, counter, count, c.below(delay_one_in) == 0, c.below(4) > 0):
        yield


def _on_counter(b: Builder, c: Choices, irregular: bool) -> str:
    """Emit a branch on a loop's counter, and return its label."""
    label, counter, value = b.label(), c.pick(b.looping), b.scratch
    if irregular:  # a middle bit of a multiple of its square
        b.emit("addi", value, ZERO, imm=2 * c.below(1024) + 1)
        b.emit("mul", value, value, counter)
        b.emit("mul", value, value, counter)
        b.emit("andi", value, value, imm=c.pick((0x200, 0x400)))
    else:
        b.emit("andi", value, counter, imm=c.pick((1, 1, 2, 3, 4, 5, 7)))
    if c.below(1 + b.rounds // 8) == 0:
        b.maybe_delay(value, c)
    b.emit(c.pick(("beq", "bne")), 0, value, ZERO, to=label)
    return label


def _element(b: Builder, c: Choices) -> int:
    """Load this round's byte of an array, as a loop over a message does."""
    b.emit("add", b.scratch, GP, b.looping[-1])
    b.emit("lbu", register := b.destination(c), b.scratch, imm=c.below(SANDBOX_REACH // 2))
    return register


def _look_up(b: Builder, c: Choices, index: int) -> None:
    """Load from a table at a byte's index."""
    b.emit("add", b.scratch, GP, index)
    b.emit("lbu", b.destination(c), b.scratch, imm=c.below(SANDBOX_REACH // 2))


def _sometimes(b: Builder, c: Choices, irregular: bool, statements: int) -> None:
    """In some rounds, look up that round's element, or else run the next statements."""
    index = _element(b, c) if c.below(3) or not statements else None
    end = _on_counter(b, c, irregular)
    if index is None:
        b.body(statements)
    else:
        _look_up(b, c, index)
    b.place(end)


def nest(b: Builder, c: Choices) -> None:
    count = min(2 + c.below(5), max(_MAX_ROUNDS // b.rounds, 1))
    with fixed_loop(b, c, count):
        b.body(1 + c.below(6))


def patterned(b: Builder, c: Choices) -> None:
    """A branch, or a jump table, whose way repeats with a loop's rounds."""
    with fixed_loop(b, c, 2 + c.below(6)) if not b.looping else nullcontext():
        if c.below(4) == 3 and b.allowed >= INDIRECT | {"jal", "slli"}:
            b.emit("slli", b.divisor, c.pick(b.looping), imm=b.word.bit_length() - 1)
            switch(b, c, b.divisor)
        else:
            _sometimes(b, c, c.below(4) == 3, 1 + c.below(3))


def _is_affordable(b: Builder) -> bool:
    """A program has at most one large structure, outside any loop, so that runs stay short."""
    affordable = not b.has_large and not b.looping and not b.depth
    b.has_large |= affordable
    return affordable


def long_run(b: Builder, c: Choices) -> None:
    """More rounds than a byte can count."""
    if _is_affordable(b):
        with fixed_loop(b, c, 254 + c.below(48), delay_one_in=2):
            use = c.below(4)
            if use == 1 and "divu" in b.allowed:
                b.emit("divu", b.destination(c), _element(b, c), b.looping[-1])
            elif use == 2:
                b.emit("bne", 0, _element(b, c), ZERO, to=(skip := b.label()))
                b.emit("addi", b.destination(c))
                b.place(skip)
            elif use:
                _look_up(b, c, _element(b, c))


def irregular_run(b: Builder, c: Choices) -> None:
    """Up to three branches whose ways have no short description, so that their traces compete."""
    if _is_affordable(b):
        with fixed_loop(b, c, 48 + c.below(48), delay_one_in=8):
            _sometimes(b, c, True, 1)
            for _ in range(c.below(3)):
                _sometimes(b, b.take(), True, 0)


def crowd(b: Builder, c: Choices) -> None:
    """Many branches in one loop, all of them live at once."""
    if _is_affordable(b):
        count = 6 + c.below(16)
        with fixed_loop(b, c, 2 + c.below(3)):
            for _ in range(count):
                _sometimes(b, b.take(), False, 0)


def shared_callee(b: Builder, c: Choices) -> None:
    """One function, called from several places in a row."""
    if b.rounds <= _MAX_ROUNDS and (chosen := callees(b, c, 1)):
        for _ in range(2 + c.below(2)):
            call_one_of(b, c, chosen)


_COUNTING = frozenset({"addi", "bne"})
_PATTERNS = _COUNTING | {"andi", "beq", "mul", "add", "lbu"}

LOOP_KINDS = (
    *GENERAL_KINDS,
    Kind(nest, 10, needs=_COUNTING),
    Kind(patterned, 14, needs=_PATTERNS),
    Kind(shared_callee, 4, needs=CALLS),
    Kind(long_run, 1, needs=_PATTERNS),
    Kind(irregular_run, 2, needs=_PATTERNS),
    Kind(crowd, 2, needs=_PATTERNS),
)
