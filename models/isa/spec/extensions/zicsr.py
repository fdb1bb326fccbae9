"""Zicsr, as far as a program has it without privilege: it reads the counters."""

from collections.abc import Iterator

from revizor_rtl.models.isa.spec.operations import (
    Effect,
    Encoding,
    Extension,
    Format,
    Operation,
)


def _reads(name: str, csr: int) -> Iterator[Operation]:
    for suffix, number, xlen in (("", csr, 0), ("h", csr + 0x80, 32)):
        encoding = Encoding(Format.DESTINATION, 0xFFFFF07F, number << 20 | 0x2073)
        spelling = f"csrr {{rd}}, {name}{suffix}" * name.startswith("m")
        yield Operation(
            f"rd{name}{suffix}",
            "counter",
            *encoding,
            Effect.COMPUTE,
            xlen=xlen,
            is_open=True,
            spelling=spelling,
        )


_COUNTERS = {"cycle": 0xC00, "time": 0xC01, "instret": 0xC02, "mcycle": 0xB00, "minstret": 0xB02}

EXTENSION = Extension(tuple(one for entry in _COUNTERS.items() for one in _reads(*entry)))
