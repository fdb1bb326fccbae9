"""`Trial`: a test case whose code is edited in place, so that no address moves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.causes.steps import Step, steps_of
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.emulator.model import Model, ModelResult, Status
from revizor_rtl.models.isa.program.encoding import BRANCH_REACH, JUMP_REACH, assemble, compressions
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import FENCE, NOP, Instruction, is_landing_pad
from revizor_rtl.models.isa.program.machine import EXECUTE
from revizor_rtl.models.isa.program.monitor import monitor_room
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, GROUPS
from revizor_rtl.models.rtl.sim.environment import Setting, cycle_limit
from revizor_rtl.models.rtl.sim.simulator import Recording, RtlResult, Simulator
from revizor_rtl.oracles.hardware.divergence import Divergence, find_divergence

Edits = Mapping[int, Instruction]
"""By address. They name no symbols."""

_SLACK_STEPS = 1000
_LATENCIES = (1, 8, 24)


class Rig:
    """A model and a simulator for edited code, so that those of the test case stay as they are."""

    def __init__(self, target: Target, max_steps: int, snapshots: bool) -> None:
        self.target, self._model = target, Model(max_steps)
        self.simulator = Simulator(target.build, target.observers, snapshots)
        self._loaded: Image | None = None
        # Where a fence stops nothing, a window's worth of no-ops does.
        window = target.design.manifest.speculation.window
        self.barrier = [NOP] * window if target.passes_fences else [FENCE]

    def model_of(self, image: Image) -> Model:
        if image is not self._loaded:
            self._model.load(image)
            self._loaded = image
        return self._model


def jump(source: int, target: int, link: int = 0) -> Instruction:
    return Instruction("jal", link, imm=target - source)


@dataclass(frozen=True)
class Trial:
    rig: Rig
    image: Image  # without the edits
    setting: Setting
    inputs: Sequence[bytes]
    length: int  # of its longest run, in instructions
    edits: Edits = field(default_factory=dict)
    detours: int = 0  # the bytes that they take
    displaced: Mapping[int, int] = field(default_factory=dict)  # where each fenced one now stands

    @classmethod
    def of(cls, rig: Rig, image: Image, setting: Setting, inputs: Sequence[bytes]) -> "Trial":
        runs = rig.model_of(image).run(SEQUENTIAL, [*inputs, *setting.training])
        return cls(rig, image, setting, inputs, max(run.instructions for run in runs))

    def at(self, address: int) -> Instruction:
        is_detour = address in self._room(address)
        return self.edits.get(address) or (self.patched if is_detour else self.image).decoded(
            address
        )

    def following(self, address: int) -> int:
        is_detour = address in self._room(address)
        return address + (4 if is_detour else self.image.decoded(address).length)

    def edited(self, edits: Edits) -> "Trial":
        return replace(self, edits={**self.edits, **edits})

    def fenced(self, address: int) -> "Trial":
        """With a fence before the instruction there. Both run in a detour behind the program."""
        address += 4 * is_landing_pad(self.at(address))
        one, start = self.at(address), self._detour_from(address)
        if start is None:
            return self.edited({address: FENCE})
        to = start + 4 * len(self.rig.barrier)
        code = [*self.rig.barrier, *self._moved(one, address, to)]
        fenced = self._with_detour(start, code, {address: jump(address, start)})
        return replace(fenced, displaced={address: to, **self.displaced})

    def replaced(self, address: int, code: Sequence[Instruction]) -> "Trial | None":
        """With up to three instructions, none a transfer, in place of the one there."""
        if (start := self._detour_from(address)) is None:
            return None
        back = jump(start + 4 * len(code), self.following(address))
        return self._with_detour(start, [*code, back], {address: jump(address, start)})

    def fenced_if_taken(self, address: int) -> "Trial | None":
        """With a fence between the branch there and its target, and on no other path to that."""
        one, start = self.at(address), self._detour_from(address)
        if one.op not in GROUPS["branch"] or start is None or abs(start - address) >= BRANCH_REACH:
            return None
        code = [*self.rig.barrier, jump(start + 4 * len(self.rig.barrier), address + one.imm)]
        return self._with_detour(start, code, {address: one._replace(imm=start - address)})

    def unflushed(self) -> Iterator["Trial"]:
        """Without flushes and interrupts.

        Those may only have brought about the timing that a bug needs, so that varies too."""
        own = self.setting.environment._replace(flushes=(), interrupts=())
        steady = (own._replace(min_latency=n, max_latency=n, stalls=0) for n in _LATENCIES)
        for environment in (own, *steady):
            limit = max(self.setting.max_cycles, cycle_limit(self.length, environment))
            yield replace(self, setting=Setting(environment, self.setting.training, limit))

    def on_model(self) -> Model:
        return self.rig.model_of(self.patched)

    def steps(self) -> list[list[Step]]:
        return [steps_of(self.on_model(), self.patched, packed) for packed in self.inputs]

    @cached_property
    def results(self) -> tuple[Sequence[ModelResult], Sequence[RtlResult]] | None:
        """On the model and on the design. None if the edits leave a run without an end."""
        if self._lowered is None:
            return None
        model, (environment, training, limit) = self.on_model(), self.setting
        # In a loop, a barrier of no-ops runs in every round.
        with model.within((3 + len(self.rig.barrier)) * self.length + _SLACK_STEPS):
            expected = model.run(SEQUENTIAL, [*self.inputs, *training])
        if any(result.status != Status.ENDED for result in expected):
            return None
        if self.rig.target.passes_fences:
            limit = max(limit, cycle_limit(max(x.instructions for x in expected), environment))
        self.rig.simulator.load(self.patched)
        found = self.rig.simulator.run(environment, training, self.inputs, limit)
        return expected[: len(found)], found

    @property
    def leaks(self) -> bool | None:
        """Whether the design tells the two inputs apart. None if they do not run to their ends."""
        if self.results is None or any(result.hung for result in self.results[1]):
            return None
        first, second = self.results[1]
        return first.digests[:] != second.digests[:]

    def recordings(self) -> list[Recording]:
        simulator, (environment, training, limit) = self.rig.simulator, self.setting
        simulator.load(self.patched)
        return [simulator.record(environment, training, one, limit) for one in self.inputs]

    def divergence(self) -> Divergence | None:
        a, b = self.recordings()
        return find_divergence(a, b, self.image.machine.probe)

    @cached_property
    def patched(self) -> Image:
        if not self.edits:
            return self.image
        image, (edits, size) = self.image, self._lowered or ({}, 0)
        words = [(at, assemble([one], at, {})) for at, one in edits.items()]
        added = [(room.start, min(size, len(room))) for room in {*map(self._room, edits)} if size]
        return replace(image, segments=(*image.segments, *words), code=(*image.code, *added))

    @cached_property
    def _lowered(self) -> tuple[Edits, int] | None:
        """Each edit in the length of what it replaces, and the bytes that all detours then take.

        One with no compressed form goes to a detour. None if that lies out of reach.
        """
        edits, used, isa = {}, self.detours, self.image.isa
        for at, one in self.edits.items():
            one, room = one._replace(short=""), self._room(at)
            end = room.start + used
            if not isa.shorts or at in room or self.following(at) == at + 4:
                edits[at] = one
            elif forms := compressions(one, isa):
                edits[at] = forms[0]
            elif (forms := compressions(jump(at, end), isa)) and end + 12 <= room.stop:
                edits[at] = forms[0]
                for moved in self._moved(one, at, end):
                    edits[room.start + used], used = moved, used + 4
            else:
                return None
        return edits, used

    def _moved(self, one: Instruction, address: int, to: int) -> list[Instruction]:
        """What does there what it does at `address`, and goes on as it would."""
        back = jump(to + 4, self.following(address))
        if one.op in GROUPS["branch"]:
            return [one._replace(imm=8), back, jump(to + 8, address + one.imm)]
        return [
            one._replace(imm=address + one.imm - to) if one.op in DIRECT_TRANSFERS else one,
            back,
        ]

    def _with_detour(self, start: int, code: Sequence[Instruction], edits: Edits) -> "Trial":
        placed = {start + 4 * number: one for number, one in enumerate(code)}
        return replace(
            self, edits={**self.edits, **edits, **placed}, detours=self.detours + 4 * len(code)
        )

    def _detour_from(self, address: int) -> int | None:
        room = self._room(address)
        start = room.start + self.detours
        is_near = abs(start - address) < JUMP_REACH - BRANCH_REACH
        return start if is_near and start + 4 * (len(self.rig.barrier) + 3) <= room.stop else None

    def _room(self, address: int) -> range:
        """For the detours from there. An actor may run only in its own pages."""
        if not (cast := self.image.cast):
            return self._free
        actor = cast.running(address)
        return actor.room if actor else monitor_room(self.image.machine)

    @cached_property
    def _free(self) -> range:
        """Executable memory that holds nothing, as near to the entry as there is any."""
        image, spaces = self.image, [range(0)]
        for region in (region for region in image.regions if region.permissions & EXECUTE):
            ends = (at + len(x) for at, x in image.segments if region.address <= at < region.end)
            start = max(ends, default=region.address)
            spaces.append(range(start + -start % 4, region.end))
        return min(spaces, key=lambda space: (not space, abs(space.start - image.entry)))
