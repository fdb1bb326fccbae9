"""Which of a contract's atoms apply to which instruction. Every engine reads them from here."""

from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.models.isa.instructions import MNEMONICS_BY_NAME, TABLE, Effect, Format, Operation
from revizor_rtl.models.isa.program import WORD
from revizor_rtl.support.errors import UsageError, suggest


class Exposure(NamedTuple):
    initial: tuple[Atom, ...]  # of each register, before the first instruction
    by_mnemonic: dict[str, tuple[Atom, ...]]  # in the table's order, and then for any other word


def exposure(contract: Contract) -> Exposure:
    """Raises `UsageError` for an atom that names an unknown instruction."""
    scopes = {atom: _mnemonics(atom, contract) for atom in contract.observation}
    rows = {
        op.mnemonic: tuple(atom for atom in scopes if op.mnemonic in scopes[atom]) for op in TABLE
    }
    rows[WORD] = tuple(atom for atom in scopes if atom.source is Source.PC and not atom.of)
    return Exposure(tuple(atom for atom in scopes if atom.source is Source.REGISTERS), rows)


def _has(operation: Operation, source: Source) -> bool:
    match source:
        case Source.TARGET:
            return operation.effect in (Effect.BRANCH, Effect.JAL, Effect.JALR)
        case Source.OUTCOME:
            return operation.effect is Effect.BRANCH
        case Source.ADDRESS:
            return operation.effect in (Effect.LOAD, Effect.STORE)
        case Source.RS1 | Source.RS2:
            return operation.format not in (Format.U, Format.J, Format.NONE)
        case Source.RESULT:
            return operation.format not in (Format.S, Format.B, Format.NONE)
        case _:
            return source is not Source.REGISTERS


def _mnemonics(atom: Atom, contract: Contract) -> set[str]:
    having = {operation.mnemonic for operation in TABLE if _has(operation, atom.source)}
    where = f"{contract.origin or contract.name}: observation"
    for name in atom.of:
        if name not in MNEMONICS_BY_NAME:
            problem = f"{where}: unknown instruction or class '{name}'"
            raise UsageError(problem, suggest(name, MNEMONICS_BY_NAME))
        if having.isdisjoint(MNEMONICS_BY_NAME[name]):
            raise UsageError(f"{where}: '{name}' has no {atom.source} to expose")
    return having & {m for name in atom.of for m in MNEMONICS_BY_NAME[name]} if atom.of else having
