"""Which of a contract's atoms apply to which instruction. Every engine reads them from here."""

from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Contract, LeakageClass, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.program.ir import WORD, Instruction, declassifies
from revizor_rtl.models.isa.spec.operations import ACCESSES, Effect, Format, Operation
from revizor_rtl.models.isa.spec.registers import LINKS
from revizor_rtl.models.isa.spec.table import GROUPS, MNEMONICS_BY_NAME, OPERATIONS, TABLE
from revizor_rtl.support.errors import UsageError, suggest

AFTERWARDS = (Source.RESULT, Source.SLICE, Source.LEVEL)
"""What an instruction exposes once it has executed. All else comes before, and even if it traps."""


class Role(IntEnum):
    """What an instruction is for, which a contract may go by. native/decoder.h has the same."""

    PLAIN = 0
    CALL = 1
    RETURN = 2
    SECRET = 3
    HINT = 4  # it computes into `zero`


_ROLES = {
    "call": (Role.CALL, GROUPS["jump"]),
    "return": (Role.RETURN, ("jalr",)),
    "secret-branch": (Role.SECRET, GROUPS["branch"]),
    "secret-call": (Role.SECRET, ("jal",)),
}
_HINT = "hint"
_BRANCHES = (Effect.BRANCH, Effect.LEVEL_BRANCH)
_MAY_HINT = tuple(op.mnemonic for op in TABLE if op.effect is Effect.COMPUTE)


def role_of(instruction: Instruction) -> Role:
    if instruction.secret:
        return Role.SECRET
    if instruction.op in GROUPS["jump"] and instruction.rd in LINKS:
        return Role.CALL
    if not instruction.rd and instruction.op in _MAY_HINT and not declassifies(instruction):
        return Role.HINT
    return Role.RETURN if instruction.op == "jalr" and instruction.rs1 in LINKS else Role.PLAIN


class Exposure(NamedTuple):
    initial: tuple[Atom, ...]  # of each register, before the first instruction
    # For each role, the mnemonics in the table's order, and then any other word.
    rows: dict[tuple[Role, str], tuple[Atom, ...]]
    classes: dict[tuple[Role, str], LeakageClass]  # empty if the contract has none
    blocked: frozenset[str]


@lru_cache(maxsize=64)
def exposure(contract: Contract) -> Exposure:
    """Raises `UsageError` for an atom or a class that names an unknown instruction."""
    where = contract.origin or contract.name
    scopes = {atom: _scope(atom, f"{where}: observation") for atom in contract.observation}
    plain = {op: tuple(atom for atom in scopes if op in scopes[atom]) for op in OPERATIONS}
    plain[WORD] = tuple(atom for atom in scopes if atom.source is Source.PC and not atom.of)
    rows = {(role, mnemonic): atoms for role in Role for mnemonic, atoms in plain.items()}
    for atom in (atom for atom in scopes if _HINT in atom.of):
        for op in _MAY_HINT:
            if _has(OPERATIONS[op], atom.source) and op not in scopes[atom]:
                rows[Role.HINT, op] += (atom,)

    classes = _classes(contract, f"{where}: classes") if contract.classes else {}
    numbers = {one: number for number, one in enumerate(dict.fromkeys(classes.values()), 1)}
    for key, one in classes.items():
        unsafe = (Atom(source) for source in one.unsafe)
        rows[key] = (Atom(Source.CLASS, mask=numbers[one]), *unsafe, *rows[key])
    blocked = _mnemonics(contract.blocklist, Source.PC, f"{where}: blocklist")
    initial = tuple(atom for atom in scopes if atom.source is Source.REGISTERS)
    return Exposure(initial, rows, classes, frozenset(blocked if contract.blocklist else ()))


def checked_contract(contract: str | Path) -> Contract:
    loaded = load_contract(contract)
    exposure(loaded)  # its instruction names are checked against the table here
    return loaded


def _scope(atom: Atom, where: str) -> set[str]:
    """The mnemonics that it applies to in every role."""
    names = tuple(name for name in atom.of if name != _HINT)
    return _mnemonics(names, atom.source, where) if names or not atom.of else set()


def _classes(contract: Contract, where: str) -> dict[tuple[Role, str], LeakageClass]:
    """The narrowest name decides. An instruction that no class names is one by itself."""
    found = {(r, op): LeakageClass(op, (op,)) for r in Role for op in (*OPERATIONS, WORD)}
    named = [(name, one) for one in contract.classes for name in one.of]
    for name, one in sorted(named, key=lambda pair: (pair[0] in _ROLES, pair[0] not in GROUPS)):
        if sum(name == other for other, _ in named) > 1:
            raise UsageError(f"{where}: '{name}' is in more than one class")
        role, mnemonics = _ROLES.get(name) or (None, (name,))
        for source in (Source.PC, *one.unsafe):
            members = _mnemonics(mnemonics, source, f"{where}.{one.name}")
            found |= {(r, op): one for r in Role for op in members if role in (r, None)}
    for one in contract.classes:
        if one.dummy and found.get((Role.PLAIN, one.dummy)) is not one:
            raise UsageError(f"{where}.{one.name}: its dummy '{one.dummy}' is not in the class")
    return found


def _has(operation: Operation, source: Source) -> bool:
    match source:
        case Source.TARGET:
            return operation.effect in (*_BRANCHES, Effect.JAL, Effect.JALR, Effect.LEVEL_CALL)
        case Source.OUTCOME:
            return operation.effect in _BRANCHES
        case Source.ADDRESS:
            return operation.effect in ACCESSES
        case Source.RS1 | Source.RS2:
            return operation.format not in (Format.U, Format.J, Format.NONE, Format.DESTINATION)
        case Source.RESULT:
            return operation.format not in (Format.S, Format.B, Format.LEVEL, Format.NONE)
        case _:
            return source is not Source.REGISTERS


def _mnemonics(names: tuple[str, ...], source: Source, where: str) -> set[str]:
    """Those of `names`, or of all instructions, that have `source`."""
    having = {operation.mnemonic for operation in TABLE if _has(operation, source)}
    for name in names:
        if name not in MNEMONICS_BY_NAME:
            problem = f"{where}: unknown instruction or class '{name}'"
            raise UsageError(problem, suggest(name, MNEMONICS_BY_NAME))
        if having.isdisjoint(MNEMONICS_BY_NAME[name]):
            raise UsageError(f"{where}: '{name}' has no {source} to expose")
    return having & {m for name in names for m in MNEMONICS_BY_NAME[name]} if names else having
