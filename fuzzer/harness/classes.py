"""`Classes`: a generated case's inputs, in classes that a contract calls equal. It needs no RTL."""

from collections.abc import Container, Sequence
from random import Random
from typing import NamedTuple

from revizor_rtl.contracts.contract import SEQUENTIAL, Contract
from revizor_rtl.fuzzer.generator.case import Case, ClassPlan
from revizor_rtl.models.isa.emulator.model import Model, ModelResult, Status, randomise
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.oracles.hardware.equivalence import shorter

CLASS_SIZE = 4
_SEED_MASK = (1 << 64) - 1


class Drawing(NamedTuple):
    """How inputs are drawn."""

    class_size: int = CLASS_SIZE
    entropy: int = 32  # the low bits of each word that vary
    seed: int = 0  # another gives the same programs other inputs

    def sizes(self, inputs: int) -> list[int]:
        """Of the classes that share a program's inputs."""
        classes = self.classes(inputs)
        return [inputs // classes + (number < inputs % classes) for number in range(classes)]

    def classes(self, inputs: int) -> int:
        return max(1, inputs // self.class_size)

    def plan(self, case: Case, number: int) -> ClassPlan:
        plan = case.plan(number)
        if not self.seed:
            return plan
        salt = Random(self.seed).getrandbits(64)
        return plan._replace(seed=plan.seed ^ salt, training=tuple(x ^ salt for x in plan.training))


class Classes:
    def __init__(
        self, model: Model, image: Image, contract: Contract, case: Case, entropy: int
    ) -> None:
        """The case's image is on the model."""
        self._model, self._image, self._contract, self._case = model, image, contract, case
        self.secrets: tuple[str, ...] = ()

        def masked(registers: Sequence[int], names: Container[str]) -> bytes:
            fill = {name: b"\xff" if name in names else b"\0" for name in case.inputs}
            mask = image.pack_mask(registers, {n: x * image.sizes[n] for n, x in fill.items()})
            if entropy == 32:
                return mask
            low = ((1 << entropy) - 1).to_bytes(size := image.isa.word_bytes, "little") * (
                len(mask) // size
            )
            return (int.from_bytes(mask) & int.from_bytes(low)).to_bytes(len(mask))

        plain = [n for n in image.registers if isinstance(case.template.registers.get(n), int)]
        self.free = masked(plain, {*case.inputs} - {case.profile.skew})  # in any input
        self.varying = self.free  # within a class
        if contract.needs_policy or (case.secret_registers and contract.hides_branches):
            names = (case.profile.secret,) if case.profile.secret else case.inputs
            self.secrets = (*(REGISTERS[n] for n in case.secret_registers), *names)
            self.varying = masked(case.secret_registers, names)

    def draw(self, plan: ClassPlan) -> tuple[bytes, list[bytes]]:
        """A class's first member, and its training inputs."""
        template = self._image.pack_input(self._case.template, plan.environment.warm)
        base, *training = (
            randomise(template, self.free, x, self._image.isa.xlen)
            for x in (plan.seed, *plan.training)
        )
        return base, training

    def members(
        self, base: bytes, size: int, seed: int, held: int = 0
    ) -> tuple[list[bytes], Sequence[ModelResult]]:
        """With the results that the design must give. `held` masks bytes that need not vary."""
        model, contract = self._model, self._contract
        if self.secrets:  # whatever their traces, so that a fault of the passes shows too
            seeds = (seed + number & _SEED_MASK for number in range(1, size))
            inputs = [
                base,
                *(randomise(base, self.varying, one, self._image.isa.xlen) for one in seeds),
            ]
            return inputs, model.run(SEQUENTIAL, inputs)
        free = (int.from_bytes(self.free) & ~held).to_bytes(len(base)) if held else self.free
        for drawn in (contract, *shorter(contract)):
            inputs, expected = model.siblings(drawn, base, free, size, seed)
            if expected[0].status == Status.ENDED:
                self._contract = drawn  # the case's other classes would fare alike
                break
        if contract.both_paths and not self._image.machine.isa.has_secure_jumps:
            expected = model.run(SEQUENTIAL, inputs)  # the design runs only one
        return inputs, expected
