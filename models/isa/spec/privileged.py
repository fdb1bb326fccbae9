"""The privileged instructions. Only a program with actors runs them, in native/privileged.cpp."""

from enum import IntEnum, IntFlag

from revizor_rtl.models.isa.spec.registers import REGISTERS

MRET, SRET, SFENCE_VMA = 0x3020_0073, 0x1020_0073, 0x1200_0073
PAGE = 0x1000


class Mode(IntEnum):
    USER = 0
    SUPERVISOR = 1
    MACHINE = 3


class Csr(IntEnum):
    SSTATUS = 0x100
    SIE = 0x104
    STVEC = 0x105
    SSCRATCH = 0x140
    SEPC = 0x141
    SCAUSE = 0x142
    STVAL = 0x143
    SATP = 0x180
    MSTATUS = 0x300
    MEDELEG = 0x302
    MIDELEG = 0x303
    MIE = 0x304
    MTVEC = 0x305
    MSCRATCH = 0x340
    MEPC = 0x341
    MCAUSE = 0x342
    MTVAL = 0x343
    PMPCFG0 = 0x3A0
    PMPADDR0 = 0x3B0


class Status(IntFlag):
    """Bits of `mstatus`."""

    MIE = 1 << 3
    MPIE = 1 << 7
    MPP = 3 << 11
    MPRV = 1 << 17
    SUM = 1 << 18
    MXR = 1 << 19


class Page(IntFlag):
    """Bits of a page-table entry."""

    VALID = 1
    READ = 2
    WRITE = 4
    EXECUTE = 8
    USER = 16
    GLOBAL = 32
    ACCESSED = 64
    DIRTY = 128


class Access(IntEnum):
    """What an instruction does to a CSR. Four more makes its operand an immediate."""

    WRITE = 1
    SET = 2
    CLEAR = 3


TIMER_AND_EXTERNAL = 1 << 7 | 1 << 11
"""Their bits in `mie`."""

_NAMES = {csr.value: csr.name.lower() for csr in Csr}
_NAMES |= {Csr.PMPCFG0 + n: f"pmpcfg{n}" for n in (0, 2)}  # RV64 has no odd ones
_NAMES |= {Csr.PMPADDR0 + n: f"pmpaddr{n}" for n in range(16)}


def csr_word(access: int, csr: int, rs1: int = 0, rd: int = 0) -> int:
    return csr << 20 | rs1 << 15 | access << 12 | rd << 7 | 0x73


def operands(word: int) -> tuple[int, ...]:
    """The registers that a privileged instruction names."""
    if not spelling(word) or word in (MRET, SRET):
        return ()
    rd, rs1, rs2 = (word >> shift & 31 for shift in (7, 15, 20))
    return (rs1, rs2) if not word >> 12 & 7 else (rd,) if word >> 14 & 1 else (rd, rs1)


def spelling(word: int) -> str | None:
    """None for any other word, and for a CSR that the model lacks."""
    rd, rs1, rs2 = (REGISTERS[word >> shift & 31] for shift in (7, 15, 20))
    if word in (MRET, SRET):
        return "mret" if word == MRET else "sret"
    if word & 0xFE00_7FFF == SFENCE_VMA:
        return "sfence.vma" if word == SFENCE_VMA else f"sfence.vma {rs1}, {rs2}"
    number, access = word >> 20, word >> 12 & 7
    is_of_pmp = 0 <= number - Csr.PMPCFG0 < 4
    if word & 0x7F != 0x73 or not access & 3 or not (number in _NAMES or is_of_pmp):
        return None
    name, operand = _NAMES.get(number, hex(number)), word >> 15 & 31 if access & 4 else rs1
    return f"csrr{'wsc'[(access & 3) - 1]}{'i' * (access >> 2)} {rd}, {name}, {operand}"
