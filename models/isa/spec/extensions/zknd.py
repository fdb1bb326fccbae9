"""Zknd: AES decryption. zkne.py has the key schedule."""

from revizor_rtl.models.isa.spec.aes import (
    INVERSE,
    UNMIXED,
    half_round,
    mixed,
    quarter_round,
)
from revizor_rtl.models.isa.spec.bits import (
    byte,
)
from revizor_rtl.models.isa.spec.expressions import RS1, Expression
from revizor_rtl.models.isa.spec.operations import (
    Extension,
    computes,
    unary,
)


def _unmixed(_: int) -> Expression:
    return mixed([byte(RS1, n) for n in range(8)], INVERSE)


EXTENSION = Extension(
    (
        quarter_round("aes32dsi", 0x15, UNMIXED, is_inverse=True),
        quarter_round("aes32dsmi", 0x17, INVERSE, is_inverse=True),
        half_round("aes64ds", 0x1D, UNMIXED, is_inverse=True),
        half_round("aes64dsm", 0x1F, INVERSE, is_inverse=True),
        computes("aes64im", "crypto", unary(0x300, 1), _unmixed, xlen=64),
    )
)
