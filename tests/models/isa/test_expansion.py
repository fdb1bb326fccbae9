"""A short program that expands without measure is refused."""

import pytest
from helpers import assemble, write

from revizor_rtl import UsageError
from revizor_rtl.models.isa.toolchain.loader import load_program

MACROS = "".join(f".macro m{n + 1}\n" + f"m{n}\n" * 10 + ".endm\n" for n in range(9))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.s", ".rept 100000000\nnop\n.endr"),
        ("p.s", ".rept 1000000\nnop\n.endr"),
        ("p.s", ".set n, 10000\n.rept n\n.rept n\nnop\n.endr\n.endr"),
        ("p.s", f".macro m0\nnop\n.endm\n{MACROS}m9"),
        ("p.s", ".fill 10000000, 4, 0x13"),
        ("p.s", ".zero 4000000000"),
        ("p.s", "ret\n.data\n.space 1000000000"),
        ("p.s", "ret\n.p2align 31"),
        ("p.c", "int a[1 << 28] = {1}; int f(int i) { return a[i]; }"),
    ],
    ids=range(9),
)
def test_it_is_refused_with_the_limit(name, text):
    with pytest.raises(UsageError, match=rf"{name}: .* large.* MiB.*\n.*\.rept"):
        load_program(write(name, text))


def test_a_large_program_that_fits_is_not():
    program = assemble(".rept 5000\nnop\n.endr\nla a0, big\nret\n.data\nbig: .zero 4000000")
    assert (len(program.instructions()) > 5000, len(program.data[0].content)) == (True, 4_000_000)
