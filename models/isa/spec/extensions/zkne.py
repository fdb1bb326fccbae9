"""Zkne: AES encryption, and the key schedule that decryption needs too."""

from revizor_rtl.models.isa.spec.aes import (
    FORWARD,
    UNMIXED,
    half_round,
    looked_up,
    quarter_round,
    substituted,
)
from revizor_rtl.models.isa.spec.bits import (
    LOW_WORD,
    byte,
    from_bytes,
    rotated_word,
)
from revizor_rtl.models.isa.spec.expressions import IMM, RS1, RS2, Expression, apply
from revizor_rtl.models.isa.spec.operations import (
    Encoding,
    Extension,
    Format,
    computes,
    on_registers,
)

_ROUND_CONSTANTS = bytes([1, 2, 4, 8, 16, 32, 64, 128, 0x1B, 0x36]).ljust(16, b"\0")
_UNROTATED = 10  # the round number for AES-256's extra step


def _first_key_step(_: int) -> Expression:
    word = apply("ite", apply("eq", IMM, _UNROTATED), RS1 >> 32, rotated_word(RS1 >> 32, 8))
    word = from_bytes(substituted(byte(word, n)) for n in range(4))
    word ^= looked_up(_ROUND_CONSTANTS, IMM)
    return word << 32 | word


_LOW = (RS1 >> 32 ^ RS2) & LOW_WORD
_KEY_SCHEDULE = (
    computes(
        "aes64ks1i",
        "crypto",
        Encoding(Format.SHIFT, 0xFF00707F, 0x31001013),
        _first_key_step,
        xlen=64,
        bound=_UNROTATED + 1,
    ),
    computes("aes64ks2", "crypto", on_registers(0x3F, 0), (_LOW ^ RS2 >> 32) << 32 | _LOW, xlen=64),
)

EXTENSION = Extension(
    (
        quarter_round("aes32esi", 0x11, UNMIXED, is_inverse=False),
        quarter_round("aes32esmi", 0x13, FORWARD, is_inverse=False),
        half_round("aes64es", 0x19, UNMIXED, is_inverse=False),
        half_round("aes64esm", 0x1B, FORWARD, is_inverse=False),
        *(one._replace(also_in=("zknd",)) for one in _KEY_SCHEDULE),
    )
)
