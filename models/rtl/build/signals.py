"""What is read from a design itself: the state that Verilator keeps, and the RTL's constants.

The state comes from the generated headers. Which variables survive optimising is otherwise only in
a debugging dump of the last syntax tree, which is nearly 200 times their size.
"""

import re
from pathlib import Path

_MOST_VALUES, _LONGEST_ARRAY, _MOST_CONSTANTS = 2048, 32, 256
_INSTANCE = re.compile(r"(?m)^\s+(Vdut_\w+)\s+(TOP\w*);")
_MEMBER = re.compile(
    r"(?m)^\s+(?:VlUnpacked<)?[CSI]Data/\*(?P<high>\d+):(?P<low>\d+)\*/(?:, (?P<count>\d+)>)? "
    r"(?P<name>\w+);"
)
_QUEUE = re.compile(r"(?m)^\s+VlNBACommitQueue<.*> (\w+);")
_OUTPUT = re.compile(r"VL_OUT(?:8|16)?\((\w+),(\d+),(\d+)\)")
_PORT = re.compile(r"VL_(?:IN|OUT)\w*\(&(\w+),")
_LITERAL = re.compile(r"(?i)'s?(?:h\s*([\da-f_]+)|d\s*([\d_]+)|b\s*([01_]+))\b")


def write_signals(folder: Path) -> None:
    """List, for coverage.h, the signals of up to 32 bits in the C++ that Verilator wrote there.

    List for instance.h the queues of delayed assignments, which a snapshot must leave alone, and
    for taper.h the ports.
    """
    signals: list[tuple[str, int, int]] = []
    queues: list[str] = []
    for module, instance in _INSTANCE.findall((folder / "Vdut__Syms.h").read_text()):
        header = (folder / f"{module}.h").read_text(errors="replace")
        queues += [f"RVZ_QUEUE({instance}.{name})\n" for name in _QUEUE.findall(header)]
        for name, high, low in _OUTPUT.findall(header):
            width = int(high) - int(low) + 1
            masks = [1 << n for n in range(width)] if name == "events_o" else [(1 << width) - 1]
            signals += [(f"{instance}.{name}", 1, mask) for mask in masks]
        for member in _MEMBER.finditer(header):
            count, width = int(member["count"] or 1), int(member["high"]) - int(member["low"]) + 1
            is_temporary = "__V" in member["name"] or "unnamedblk" in member["name"]
            if not is_temporary and (count == 1 or (count <= _LONGEST_ARRAY and width <= 16)):
                signals.append((f"{instance}.{member['name']}", count, (1 << width) - 1))
    step = 1 + sum(count for _, count, _ in signals) // _MOST_VALUES
    rows = (f"RVZ_SIGNAL({name}, {count}, {mask:#x})\n" for name, count, mask in signals[::step])
    (folder / "signals.inc").write_text("".join(rows))
    ports = sorted(_PORT.findall((folder / "Vdut.h").read_text()))
    (folder / "ports.inc").write_text("".join(f"RVZ_PORT({name})\n" for name in ports))
    (folder / "queues.inc").write_text("".join(queues))


def constants(text: str) -> tuple[int, ...]:
    """The literals of preprocessed RTL that fit a word and that chance would seldom hit."""
    found = (
        int(digits.replace("_", "") or "0", base)
        for groups in _LITERAL.findall(text)
        for digits, base in zip(groups, (16, 10, 2), strict=True)
        if 0 < len(digits) < 64
    )
    rare = [*dict.fromkeys(value for value in found if 1 << 8 <= value < 1 << 32)]
    return tuple(rare[:: 1 + len(rare) // _MOST_CONSTANTS])
