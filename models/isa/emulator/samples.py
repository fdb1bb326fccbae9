"""Random inputs from a `Domain`."""

from collections.abc import Iterator

from revizor_rtl.models.isa.emulator.model import randomise
from revizor_rtl.models.isa.program.domain import ANY, Domain, UpTo
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.spec.registers import GP

_SAMPLES = 6


def samples(image: Image, domain: Domain, rounds: int = 1) -> Iterator[bytes]:
    """Packed inputs. Lengths start at their greatest; later ones have small registers, in case a
    register is a loop's count.
    """
    free = [n for n in image.registers if domain.get(n, ANY if n > GP else 0) == ANY]
    memory = {name: b"\xff" * image.sizes[name] for name in image.inputs}
    for seed, attempt in enumerate([*range(_SAMPLES)] * rounds):
        registers = {
            n: bound.most // (attempt + 1) if isinstance(bound, UpTo) else bound
            for n, bound in domain.items()
        }
        is_small = attempt >= _SAMPLES // 2
        registers |= {n: (n + attempt) % 8 + 1 for n in free}
        mask = image.pack_mask(() if is_small else free, memory)
        yield randomise(image.pack_input(Input(registers)), mask, seed, image.isa.xlen)
