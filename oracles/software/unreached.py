"""The code that no path of a check has reached, and of which its verdict so says nothing."""

from collections.abc import Container
from itertools import groupby

from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import WORD


def unreached(image: Image, reached: Container[int]) -> list[str]:
    """By the label that it lies under: the label alone, or with the lines if part of it ran."""
    labels = {at: name for name, at in image.symbols.items() if not name.startswith(".")}
    parts: dict[str, list[int]] = {}
    name, firsts = "", {start for start, _ in image.code}
    for at in image.starts:
        name = labels.get(at, f"{at:#x}" if at in firsts else name)
        parts.setdefault(name, []).append(at)

    found = []
    for name, addresses in parts.items():
        if not any(at in reached for at in addresses):
            found.append(name)
            continue
        for is_reached, run in groupby(addresses, key=reached.__contains__):
            code = [] if is_reached else [at for at in run if image.instruction_at(at).op != WORD]
            if code:
                first, last = image.locate(code[0]), image.locate(code[-1])
                found.append(f"{name}, {first}" + f" to {last}" * (last != first))
    return list(dict.fromkeys(found))
