"""Why a design did not get through the boot stub, from the requests that it made."""

from collections.abc import Sequence

from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.program.stubs import prologue_address
from revizor_rtl.support.errors import ToolError

_LINE = 64  # a cache may fetch the reset vector's line from its start
_LACKING = (
    "The boot stub writes mtvec unless isa.trap is 'halt', and the PMP if isa.access_faults is "
    "'pmp'.\nIt runs stubs.setup and stubs.flush, and `fence` unless isa.barrier replaces it."
)


def boot_failure(how: str, reads: Sequence[int], writes: Sequence[int], image: Image) -> ToolError:
    """`how` is `lost`, `halted`, or the address of a trap. The others are bus addresses."""
    machine = image.machine
    moved = machine.code.bus_address - machine.code.address
    start, end = machine.reset_vector + moved, prologue_address(machine) + moved

    def failure(problem: str, hint: str) -> ToolError:
        return ToolError(f"the design did not reach the first marker after reset: {problem}", hint)

    def shown(address: int) -> str:
        return f"`{format_instruction(image.instruction_at(address))}` at {address:#010x}"

    if how.isdecimal():
        return failure(f"it traps on {shown(int(how))}", _LACKING)
    if not reads:
        return failure(
            "it is halted from the start" if how == "halted" else "it never fetches",
            "Check the clock, reset.active and reset.cycles, and any tie-off that enables it.",
        )
    if machine.boot is not None:
        if reads[0] // _LINE != machine.boot // _LINE:
            return failure(f"its first fetch is from {reads[0]:#010x}", "Give that as memory.boot.")
        reads = [at for at in reads if at >> 12 != machine.boot >> 12] or reads
    if reads[0] // _LINE != start // _LINE:
        return failure(
            f"its first fetch is from {reads[0]:#010x}, and the boot stub is at {start:#010x}",
            "Correct memory.reset_vector or the core's own, or word_addresses or memory.code.bus."
            "\nIf a boot ROM jumps there, give that address as memory.boot.",
        )
    stray = next((n for n, at in enumerate(reads) if not -_LINE < at - start < end - start), None)
    if how == "lost" and (writes or (stray is not None and 0 <= reads[stray] - end < _LINE)):
        went = f"it stores to {writes[-1]:#010x}" if writes else "no store reaches the bus"
        return failure(
            f"the marker is at {machine.io.bus_address:#010x}, and {went}",
            "The core must not cache memory.io. If its bus shows another address, give that as "
            "`bus`.\nCheck the data bus's ports too.",
        )
    last = reads[(stray or 0) - 1]
    if how == "lost" and stray is None and len({at // _LINE for at in reads}) == 1:
        return failure(
            f"it gets no further than {last:#010x}", "Check the bus's protocol, ports and latency."
        )
    ending = "halts" if how == "halted" else "waits" if stray is None else "jumps away"
    return failure(f"it {ending} at or shortly before {shown(last - moved & ~3)}", _LACKING)
