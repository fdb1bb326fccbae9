"""Questions about all of a program's inputs at once. native/interpreter.cpp says how."""

import ctypes
from collections.abc import Collection, Iterable, Mapping, Sequence
from ctypes import byref, c_char_p, c_uint32
from enum import IntFlag
from typing import NamedTuple

from revizor_rtl.models.isa.emulator.model import RUN, Model, check, library
from revizor_rtl.models.isa.program.caller import Unknown
from revizor_rtl.models.isa.program.domain import ANY, Bound, Domain, UpTo
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.native import NativeList, halves, pack_list, pack_words
from revizor_rtl.models.isa.spec.registers import GP, RA, SP, ZERO
from revizor_rtl.support.errors import UsageError

_ENDINGS = (
    "",
    "the jump at {} may go anywhere, as it does after a store through an unbounded pointer",
    "it ran out of steps at {}",
    "",  # it is unsafe
)
_UNFOLLOWED = "a path ends at {}, with an ecall or a bad access, and a real system may go on"


class _Proposal(ctypes.Structure):
    _fields_ = (("runs", c_char_p), ("pc", c_uint32), ("size", c_uint32), ("refuted", c_uint32))


class Replayable(NamedTuple):
    branches: frozenset[int]
    gave_up: str = ""  # and so vouches for no branch


class Depends(IntFlag):
    """What of an instruction a secret may decide."""

    OUTCOME = 1
    ADDRESS = 2
    TARGET = 4
    RS1 = 8
    RS2 = 16
    RESULT = 32  # of a load
    UNFOLLOWED = 64  # no matter of secrets: a path ends here that a real system may go on with


class Secrecy(NamedTuple):
    depends: dict[int, Depends]  # by address
    calls: list[tuple[int, ...]]  # each indirect one's address, with a target
    # Where secrets are stored other than through sp: a function's address with a first and last
    # offset from its sp at entry, or else 0 with a first and last address.
    stored: list[tuple[int, ...]]
    gave_up: str = ""
    unfollowed: str = ""  # where a path ends that a real system may go on with

    def require_finished(self) -> None:
        if self.gave_up:
            raise UsageError(
                f"cannot tell where the secrets go: {self.gave_up}",
                "Declare each pointer as a buffer, as in --public 'a0[32]', "
                "and fix counts with --set, or with --linked if they are in writable data.",
            )


class Safety(NamedTuple):
    offence: int  # 0 for none
    pc: int
    returns: int  # whether some path ends
    steps: int
    gave_up: str
    reached: Collection[int]


def replayable(
    model: Model,
    image: Image,
    domain: Domain,
    traces: Mapping[int, bytes],
    unknown: Unknown | None = None,
) -> Replayable:
    """Return the branches that go where their traces, repeated, say. `image` is on the model.

    Without `unknown` it runs as on the testbench: from memory as linked, and to its first trap.
    """
    rows = [_Proposal(runs, pc, len(runs) // RUN.size) for pc, runs in traces.items()]
    proposals = (_Proposal * len(rows))(*rows)
    found = _interpret(model, image, domain, proposals, (), (), unknown)[0]
    if gave_up := found.gave_up or (found.unfollowed if unknown else ""):
        return Replayable(frozenset(), gave_up)
    return Replayable(frozenset(one.pc for one in proposals if not one.refuted))


def secrecy(
    model: Model,
    image: Image,
    domain: Domain,
    registers: Iterable[int],
    symbols: Iterable[str],
    unknown: Unknown | None = None,
) -> Secrecy:
    """Where these secret registers and data reach, also through the branches that they decide."""
    return _interpret(model, image, domain, (_Proposal * 0)(), registers, symbols, unknown)[0]


def safety(
    model: Model,
    image: Image,
    domain: Domain,
    registers: Iterable[int],
    symbols: Iterable[str],
    unknown: Unknown,
    bounds: Sequence[tuple[int, int, int]],
) -> Safety:
    """`bounds` are an access's address, or 0 for any other, with an object's start and size."""
    nothing = (_Proposal * 0)()
    return _interpret(
        model, image, domain, nothing, registers, symbols, unknown, pack_list(bounds)
    )[1]


def _interpret(
    model: Model,
    image: Image,
    domain: Domain,
    proposals: "ctypes.Array[_Proposal]",
    secret_registers: Iterable[int],
    secret_symbols: Iterable[str],
    unknown: Unknown | None,
    bounds: bytes | None = None,
) -> tuple[Secrecy, Safety]:
    known: dict[int, Bound] = {SP: image.stack_top, GP: image.global_pointer}
    narrow = {
        register: UpTo((1 << one.bits) - 1)
        for register, one in (unknown.registers if unknown else {}).items()
        if not one.is_signed and domain.get(register, ANY) == ANY
    }
    known |= {**domain, **narrow, ZERO: 0, RA: image.exit}
    start = [sum(1 << register for register in some) for some in (secret_registers, narrow)]
    for bound in (known.get(register, ANY) for register in range(32)):
        if isinstance(bound, UpTo):
            start += [0, 0, *halves(image.isa.mask if bound == ANY else bound.most)]
        else:
            start += halves(image.resolve(bound)) * 2

    verdict, found, packed = (c_uint32 * 6)(), NativeList(), pack_words(*start)
    packed += pack_list([(image.symbols[name], image.sizes[name]) for name in secret_symbols])
    packed += pack_list([(span.start, len(span)) for span in (unknown.spans if unknown else ())])
    calls, stored = NativeList(), NativeList()
    rest = (
        proposals,
        len(proposals),
        4 * model.max_steps,
        verdict,
        *map(byref, (found, calls, stored)),
    )
    check(library().rvz_interpret(model.handle, packed, bounds, *rest))
    reached = found.words()  # all that a path reaches, if there are bounds
    depends = {pc: Depends(flags) for pc, flags in reached.items() if flags}
    ends = (image.locate(pc) for pc, flags in depends.items() if Depends.UNFOLLOWED in flags)
    unfollowed = next((_UNFOLLOWED.format(where) for where in ends), "")
    ending = _ENDINGS[verdict[0]]
    gave_up = ending and ending.format(image.locate(verdict[1]))
    secrets = Secrecy(depends, calls.unpack("<2I"), stored.unpack("<3I"), gave_up, unfollowed)
    return secrets, Safety(
        verdict[2], verdict[3], verdict[4], verdict[5], gave_up or unfollowed, reached.keys()
    )
