"""What a program has to know about a core in order to be linked for it."""

from typing import NamedTuple

from revizor_rtl.models.isa.program.ir import Line
from revizor_rtl.models.isa.spec.table import Isa

READ, WRITE, EXECUTE = 1, 2, 4
MAX_CALLS = 255
"""That a program may have open on a core with a shadow stack. native/model.h has the same."""


class Region(NamedTuple):
    address: int
    size: int
    permissions: int
    bus_address: int  # where the core's bus shows it

    @property
    def end(self) -> int:
        return self.address + self.size

    def overlaps(self, other: "Region") -> bool:
        return self.address < other.end and other.address < self.end


class Privileges(NamedTuple):
    """What a core has of the privileged architecture. The default is the model's own."""

    modes: str = "msu"
    paging: bool = True  # Sv32 or Sv39
    asid_bits: int = 0
    updates_pages: bool = False  # it sets a page's A and D bits, where other cores trap
    interrupts: bool = False  # the testbench can interrupt it
    bus_errors: bool = True  # or answer an access with an error, which then traps
    denies_first: bool = False  # an access that is denied and misaligned traps as denied
    pmp: bool = True  # without one, only paging keeps actors apart
    checks_pages: bool = True  # otherwise it takes their A and D bits for set


class Machine(NamedTuple):
    """The defaults are those of `--design isa`, and the built-in designs have the same map."""

    code: Region = Region(0x4000_0000, 1 << 20, READ | EXECUTE, 0x4000_0000)
    data: Region = Region(0x5000_0000, 1 << 22, READ | WRITE, 0x5000_0000)
    io: Region = Region(0xF000_0000, 1 << 12, READ | WRITE, 0xF000_0000)
    reset_vector: int = 0x4000_0000
    open_map: bool = True  # memory may be added anywhere, for an ELF file with fixed addresses
    line_bytes: int = 32
    misaligned_traps: bool = True
    pmp: bool = True  # an access outside the regions traps; otherwise it reads 0 and writes nothing
    trap_handler: bool = True  # a trap reaches mtvec; otherwise the core halts
    data_cache: bool = False  # inputs' lines are warmed before the program
    probe: bool = False  # and are timed after it
    isa: Isa = Isa()
    cfi: bool = False  # a jump to no landing pad traps, as does a return that is not to its caller
    setup: tuple[Line, ...] = ()
    flush: tuple[Line, ...] = ()
    enter: tuple[Line, ...] = ()
    barrier: bytes = b""  # the instruction that the core runs in place of each fence
    tables: Region | None = None  # for a defence in the core, and out of a program's reach
    boot: int | None = None  # where the core first fetches, if that is outside the code
    privileges: Privileges = Privileges()
