"""`Target`: a built design with its observers, as plain data that a worker can take."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from revizor_rtl.fuzzer.harness import claims
from revizor_rtl.fuzzer.harness.measuring import Measured
from revizor_rtl.fuzzer.harness.preparation import Preparation, preparation
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.domain import Domain
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import NOP, Program
from revizor_rtl.models.isa.program.linker import Executable, link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.spec.table import CUSTOM
from revizor_rtl.models.rtl.build.library import Build, build
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.models.rtl.manifest.interface import ANY_CAUSE, OBSERVER_PORTS, Observer
from revizor_rtl.support.cache import Progress, quiet
from revizor_rtl.support.errors import UsageError, known_names

STRONG = "strong"


@dataclass(frozen=True)
class Target:
    design: Design
    build: Build
    machine: Machine
    requested: tuple[str, ...]
    observers: tuple[Observer, ...]  # those that are live
    steps: Preparation
    measured: Measured | None = None

    @classmethod
    def of(
        cls, design: Design, observers: Iterable[str] = (STRONG,), progress: Progress = quiet
    ) -> "Target":
        """Build the design, and hold its manifest to it. Commas may join observers' names."""
        target = cls.unchecked(design, observers, progress)
        if target.measured is None:
            return target
        design = claims.completed(target.design, target.measured)
        machine = target.machine._replace(line_bytes=design.manifest.memory.line_bytes)
        return replace(target, design=design, machine=machine)

    @classmethod
    def unchecked(
        cls, design: Design, observers: Iterable[str] = (STRONG,), progress: Progress = quiet
    ) -> "Target":
        names = known_names(observers, [STRONG, *Observer], "unknown observer") or {STRONG}
        steps = preparation(design)
        built = build(design, progress)
        design = design.with_ports(built.ports)

        # A cache that the wrapper does not show is timed by a probe.
        probe = design.manifest.memory.data_cache and "cache_o" not in built.ports
        available = [
            observer
            for observer in Observer
            if OBSERVER_PORTS[observer] in built.ports or (probe and observer is Observer.CACHE)
        ]
        for name in sorted(names - {STRONG, *available}):
            remedy = f"The wrapper would need the port {OBSERVER_PORTS[Observer(name)]}."
            if design.manifest.buses.present():
                remedy = f"Name its signals as observe.{name}."
            raise UsageError(
                f"the design '{design.name}' has no '{name}' observer",
                f"It has: {', '.join(available)}. {remedy}",
            )
        live = tuple(observer for observer in available if names & {STRONG, observer})
        machine = design.machine(probe and Observer.CACHE in live)
        target = cls(design, built, machine, tuple(sorted(names)), live, steps)
        plain = replace(target, machine=machine._replace(probe=False))
        return replace(target, measured=claims.measured(design, built, plain.link))

    @property
    def passes_fences(self) -> bool:
        return bool(self.measured and self.measured.passes_fences)

    def reports(self, cause: str) -> bool:
        """Whether the design would show a squash of this cause, if there were one."""
        named = self.design.manifest.observe.squash
        return self.build.reports_squashes and (
            not named or bool({cause, ANY_CAUSE} & named.keys())
        )

    def link(
        self,
        program: Program | Executable,
        inputs: tuple[str, ...] = (),
        all_registers: bool = True,
        wipes: bool = False,
    ) -> Image:
        """Rewrite the program as the design asks, and link it."""
        if isinstance(program, Program):
            program = self._supported(program)
        return link(self.steps.rewritten(program), self.machine, inputs, all_registers, wipes)

    def _supported(self, program: Program) -> Program:
        """A `mark` only labels a place, and is a `nop` on a design that lacks it."""
        lacking = {op.mnemonic: op.extension for op in CUSTOM if not self.machine.isa.has(op)}
        used = lacking.keys() & (instruction.op for instruction in program.instructions())
        if refused := sorted(used - {"mark"}):
            raise UsageError(
                f"the design '{self.design.name}' does not support {', '.join(refused)}",
                f"They are of an extension that it lacks: use --design {lacking[refused[0]]}.",
            )
        return program.rewrite(lambda one: [NOP if one.op == "mark" else one]) if used else program

    def with_tables(self, image: Image, domain: Domain, model: Model) -> Image:
        """What the RTL runs, for the image that is on the model."""
        return self.steps.tabulate(image, domain, model) if self.steps.tabulate else image
