"""`Subject`: a user's program together with its policy, and room in it for the policy's buffers."""

from dataclasses import dataclass
from itertools import pairwise

from revizor_rtl.models.isa.program.domain import Domain, UpTo, domain_of
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input, Pointer, Value
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import BUFFER_ALIGN, Executable, link, with_buffers
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import Buffer, Policy
from revizor_rtl.models.isa.spec.registers import GP, REGISTER_NUMBERS, REGISTERS
from revizor_rtl.support.errors import UsageError

BUFFER_PREFIX = "buffer."
MARGIN = BUFFER_ALIGN
"""A buffer starts one to two margins into its object, and has at least a margin after it."""


def buffer_symbol(buffer: Buffer) -> str:
    return BUFFER_PREFIX + REGISTERS[buffer.register]


@dataclass(frozen=True)
class Subject:
    program: Program | Executable  # with an object for each buffer
    policy: Policy
    max_length: int  # of a buffer whose length is in a register

    @classmethod
    def of(
        cls, program: Program | Executable, policy: Policy, machine: Machine, max_length: int
    ) -> "Subject":
        """Raises `UsageError` if the policy does not fit the program."""
        image = link(program, machine, tuple(policy.symbols))
        image.pack_input(Input(policy.fixed))  # the symbols that --set names must exist
        for name in sorted(policy.bare_registers.intersection(image.sizes)):
            number = REGISTER_NUMBERS[name.lower()]
            other = REGISTERS[number] if name.lower() == f"x{number}" else f"x{number}"
            hint = f"Write data:{name} for the symbol, or {other} for the register."
            raise UsageError(f"'{name}' is both a register and a data symbol", hint)
        for name, end in policy.reach.items():
            if end > image.sizes[name]:
                problem = f"'{name}' has {image.sizes[name]:,} bytes, and the policy names {end:,}"
                raise UsageError(problem, "A range counts bytes, and not elements.")
        spans = sorted((image.symbols[name], image.sizes[name], name) for name in policy.symbols)
        for (start, size, name), (after, _, other) in pairwise([*spans, (1 << 32, 0, "")]):
            if not size:
                raise UsageError(f"'{name}' has no bytes", "Give it a size with .size.")
            if start + size > after:
                raise UsageError(f"'{name}' and '{other}' overlap", "Name only one of them.")

        stated = [
            x[-1] for n, x in policy.ranges.items() if any(b.length == n for b in policy.buffers)
        ]
        max_length = min(
            max([max_length, *stated]), machine.data.size // (2 * len(policy.buffers) + 2)
        )
        sizes = {
            buffer_symbol(b): 3 * MARGIN + (b.size if b.length is None else max_length)
            for b in policy.buffers
        }
        if sum(sizes.values()) > machine.data.size:
            problem = f"the buffers do not fit in the {machine.data.size:,} bytes of data memory"
            raise UsageError(problem, "Make them shorter.")
        return cls(with_buffers(program, machine, sizes), policy, max_length)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The data symbols that an input fills."""
        return (*self.policy.symbols, *map(buffer_symbol, self.policy.buffers))

    @property
    def secret_inputs(self) -> list[str]:
        names = [name for name, is_secret in self.policy.symbols.items() if is_secret]
        return names + [buffer_symbol(buffer) for buffer in self.policy.buffers if buffer.secret]

    @property
    def domain(self) -> Domain:
        """Beside the buffers' pointers, which every input has."""
        lengths = (b.length for b in self.policy.buffers if b.length is not None)
        return {**dict.fromkeys(lengths, UpTo(self.max_length)), **self.policy.fixed}

    @property
    def whole_domain(self) -> Domain:
        return domain_of([Input(self._registers())], self.domain)

    def template(self, image: Image) -> Input:
        """An input with every register that is not arbitrary, and with 0 in the others."""
        memory = {name: image.read(image.symbols[name], image.sizes[name]) for name in self.inputs}
        return Input(self._registers(), memory)

    def aligned(self, values: Input) -> Input:
        """The same input, with each buffer moved down to the start of a word."""
        registers, memory = dict(values.registers), dict(values.memory)
        for buffer in self.policy.buffers:
            name, pointer = buffer_symbol(buffer), registers[buffer.register]
            if isinstance(pointer, Pointer) and (
                shift := pointer.offset % self.program.isa.word_bytes
            ):
                registers[buffer.register] = Pointer(name, pointer.offset - shift)
                memory[name] = memory[name][shift:] + bytes(shift)
        return Input(registers, memory)

    def _registers(self) -> dict[int, Value]:
        registers: dict[int, Value] = dict.fromkeys(range(GP + 1, 32), 0)
        registers |= {b.register: Pointer(buffer_symbol(b), MARGIN) for b in self.policy.buffers}
        return registers | dict(self.policy.fixed)
