"""The state of the product program, which has no arrays and so needs no quantifiers.

Registers and the words of the image and the stack are values. A buffer, whose length has no bound,
is one flag: whether both executions have the same bytes in it. A store at a computed address must
be proved to stay in its buffer or among the words that it updates.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from revizor_rtl.contracts.clause import Instead
from revizor_rtl.contracts.contract import Contract
from revizor_rtl.models.isa.program.caller import unknown_to
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.machine import READ, WRITE
from revizor_rtl.models.isa.program.subject import BUFFER_PREFIX, Subject, buffer_symbol
from revizor_rtl.models.isa.spec.hart import Hart
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.oracles.software.proof.rehearsal import Site, rehearse
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.limits import Limits, Undecided
from revizor_rtl.oracles.software.symbolic.semantics import Semantics
from revizor_rtl.oracles.software.symbolic.start import Unknowns
from revizor_rtl.oracles.software.symbolic.terms import Origin, Term, Word

_MAX_WORDS = 1024  # that one access may choose among
_MAX_EXACT_TABLE = 64  # words of constants; a load from more is only known to be public


class Location(NamedTuple):
    """`at` is a register's number, a word's address, or the register of a buffer.

    register, word   its value
    saved            a secure jump's copy of a register, or in the place of x0 its outcome
    alike            a buffer holds the same in both executions, and always has
    written          a word or a buffer has been stored to since the last fence
    was alike        every value that a word has had since then was the same in both
    astray           the path has had a wrong guess
    """

    kind: str
    at: int = 0

    @property
    def is_flag(self) -> bool:
        return self.kind not in ("register", "word", "saved")


ASTRAY = Location("astray")


class Extent(NamedTuple):
    register: int
    base: Word
    length: Word
    secret: bool

    def holds(self, address: Word, size: int) -> Word:
        offset = t.sub(address, self.base)
        room = t.ult(size - 1, t.sub(self.length, offset)) if size > 1 else 1
        return t.and_(t.ult(offset, self.length), room)


class World:
    """What all states share: the program, its inputs, and a source of unknown values."""

    def __init__(self, subject: Subject, image: Image, contract: Contract, limits: Limits) -> None:
        self.subject, self.image, self.limits = subject, image, limits
        self.semantics = Semantics(image, contract)
        self.semantics.choose = lambda: self.unknown(1)
        self.bypasses = contract.offers(Instead.STALE)
        self.twin = t.Twins()
        self.choices: set[Origin] = set()  # 0 on the architectural path
        self._numbers = count()

        # A buffer's register is arbitrary here, as are its place and its length.
        policy = subject.policy
        unknowns = Unknowns(replace(subject, policy=replace(policy, buffers=())), image)
        self._for_buffers = unknown_to(subject, image).for_buffers
        self.registers, self._memory, *_ = unknowns.start
        self.read = unknowns.read_secrets  # the inputs that some load may have reached
        self.buffers: dict[int, Extent] = {}
        for register, secret, size, length in policy.buffers:
            self.registers[register] = base = t.variable(Origin(REGISTERS[register]))
            extent = size if length is None else self.registers[length]
            self.buffers[register] = Extent(register, base, extent, secret)
        self.premises = [
            t.not_(t.ult(t.add(b.base, b.length), b.base)) for b in self.buffers.values()
        ]

    @cached_property
    def rehearsed(self) -> dict[Site, set[int]]:
        return rehearse(self.subject, self.image, self.limits)

    def initial(self, location: Location) -> Word:
        if location.kind == "word":
            return self._memory(location.at, t.BYTES)
        if location.kind == "alike":
            return int(not self.buffers[location.at].secret)
        return int(location.kind == "was alike")

    def same(self, x: Word) -> Word:
        return t.shared(t.eq(x, self.twin(x)))

    def unknown(self, is_public: Word) -> Word:
        """Any value, and the same one in both executions if `is_public`."""
        name = f"fresh {next(self._numbers)}"
        return t.ite(is_public, t.variable(Origin(name)), t.variable(Origin(name, secret=True)))

    def choice(self) -> Word:
        self.choices.add(origin := Origin(f"fresh {next(self._numbers)}"))
        return t.variable(origin, 0, 1)

    def buffer_of(self, pointer: Word) -> Extent | None:
        parts = t.summands(pointer, 8)
        return next((buffer for buffer in self.buffers.values() if buffer.base in parts), None)

    def destination(self, address: Word, site: Site) -> Extent | range:
        """The buffer or the words that an access is taken to reach, if anything suggests some."""
        lo, hi, _ = t.bounds(address)
        if buffer := self.buffer_of(address):
            return buffer
        if hi - lo >= t.BYTES * _MAX_WORDS:
            if not (seen := self.rehearsed.get(site)):
                return range(0)
            lo, hi, image = min(seen), max(seen), self.image
            objects = {name: (image.symbols[name], size) for name, size in image.sizes.items()}
            for declared in self.subject.policy.buffers:
                first, size = objects[buffer_symbol(declared)]
                if first <= lo < first + size:
                    return self.buffers[declared.register]
            for first, size in objects.values():
                if first <= lo and hi < first + size:
                    lo, hi = first, first + size - 1
        if any(lo < span.stop and span.start <= hi for span in self._for_buffers):
            return range(0)
        return range(lo & -t.BYTES, hi + 1, t.BYTES)


@dataclass
class State:
    world: World
    registers: list[Word]
    others: dict[Location, Word] = field(default_factory=dict)

    def __getitem__(self, location: Location) -> Word:
        if location.kind == "register":
            return self.registers[location.at]
        return self.others[location] if location in self.others else self.world.initial(location)

    def __setitem__(self, location: Location, value: Word) -> None:
        if location.kind == "register":
            self.registers[location.at] = value
        else:
            self.others[location] = t.shared(value) if location.is_flag else value

    def copy(self) -> "State":
        return State(self.world, list(self.registers), dict(self.others))

    def locations(self) -> list[Location]:
        return [*(Location("register", number) for number in range(1, 32)), *self.others]

    def merged(self, guard: Word, other: "State") -> "State":
        """This state where the guard holds, and otherwise the other. A flag speaks of both."""
        merged = self.copy()
        for place in dict.fromkeys([*self.locations(), *other.others]):
            mine, theirs = self[place], other[place]
            merged[place] = t.and_(mine, theirs) if place.is_flag else t.ite(guard, mine, theirs)
        return merged

    def stored_under(self, guard: Word, address: Word, site: Site) -> None:
        """A buffer stays alike only if both executions make a store to it, or neither does."""
        if isinstance(buffer := self.world.destination(address, site), Extent):
            alike = Location("alike", buffer.register)
            self[alike] = t.and_(self[alike], self.world.same(guard))

    def stow(self, hart: Hart) -> Hart:
        """Take in the values of its secure jumps. What remains only says where they are."""
        blocks = []
        for depth, block in enumerate(hart.blocks):
            values = block.taken, *block.registers[1:]
            # A copy that equals its register is not kept, so no invariant has to say that it does.
            kept = [n for n, x in enumerate(values) if not n or x != self.registers[n]]
            self.others |= {Location("saved", 32 * depth + n): values[n] for n in kept}
            blocks.append(block._replace(taken=0, registers=tuple(kept)))
        return hart._replace(blocks=tuple(blocks))

    def unstow(self, hart: Hart) -> Hart:
        blocks = []
        for depth, block in enumerate(hart.blocks):
            kept = {n: self.others.pop(Location("saved", 32 * depth + n)) for n in block.registers}
            taken = t.ne(kept.pop(0), 0)
            registers = tuple(kept.get(n, x) for n, x in enumerate(self.registers))
            blocks.append(block._replace(taken=taken, registers=registers))
        return hart._replace(blocks=tuple(blocks))

    def settle(self) -> None:
        """At a fence on the architectural path."""
        kinds = ("written", "was alike", "astray")
        self.others = {place: x for place, x in self.others.items() if place.kind not in kinds}

    def load(self, address: Word, size: int, site: Site) -> Word:
        """The address is the same in both executions. The result's upper bytes are arbitrary."""
        world = self.world
        words = world.destination(address, site)
        if isinstance(words, Extent):
            world.read.add(BUFFER_PREFIX + REGISTERS[words.register])
            self._go_stale(self[Location("written", words.register)])
            is_public = t.and_(words.holds(address, size), self[Location("alike", words.register)])
            return world.unknown(is_public)

        inside = (
            t.between(address, words.start, words.start + t.BYTES * len(words) - 1) if words else 0
        )
        is_constant = len(words) > _MAX_EXACT_TABLE and self._is_constant(words)
        is_exact = not is_constant and len(words) <= _MAX_WORDS
        if world.bypasses:
            self._go_stale(t.not_(inside) if is_exact or is_constant else 1)
        if not (is_exact or is_constant) or not words:
            world.read.update(world.subject.inputs)
        if not is_exact:
            return world.unknown(inside if is_constant else 0)
        value = world.unknown(0) if inside != 1 else 0
        for at in words:
            hit = t.eq(t.and_(address, -t.BYTES & t.MASK), at) if len(words) > 1 else inside
            word = self._word(at, hit) if world.semantics.allows(at, t.BYTES, READ) else 0
            value = t.ite(hit, t.lshr(word, t.shl(t.and_(address, t.BYTES - 1), 3)), value)
        return t.ite(t.ne(t.and_(address, size - 1), 0), 0, value)

    def _is_constant(self, words: range) -> bool:
        world = self.world
        if any(place.kind == "word" and place.at in words for place in self.others):
            return False
        secrets = (name for name, secret in world.subject.policy.symbols.items() if secret)
        spans = ((world.image.symbols[name], world.image.sizes[name]) for name in secrets)
        return not any(at < words[-1] + t.BYTES and words.start < at + size for at, size in spans)

    def _word(self, at: int, hit: Word) -> Word:
        value = self[Location("word", at)]
        if (stale := self._go_stale(t.and_(hit, self[Location("written", at)]))) == 0:
            return value
        is_public = t.and_(self[Location("was alike", at)], self.world.same(value))
        return t.ite(stale, self.world.unknown(is_public), value)

    def _go_stale(self, possible: Word) -> Word:
        """Let the attacker choose whether a load bypasses some stores, and return the choice."""
        if possible == 0:
            return 0
        stale = t.and_(self.world.choice(), possible)
        self[ASTRAY] = t.or_(self[ASTRAY], stale)
        return stale

    def store(
        self,
        address: Word,
        size: int,
        value: Word,
        site: Site,
        require: Callable[[Word, str], None],
    ) -> None:
        """`require` takes a condition that the proof must show, and says what it is about."""
        world, mask = self.world, (1 << 8 * size) - 1
        words, value = world.destination(address, site), t.and_(value, mask)
        if isinstance(words, Extent):
            require(words.holds(address, size), f"the buffer at {REGISTERS[words.register]}")
            if (alike := self[Location("alike", words.register)]) != 0:
                self[Location("alike", words.register)] = t.and_(alike, world.same(value))
            if world.bypasses:
                self[Location("written", words.register)] = 1
            return

        if not 0 < len(words) <= _MAX_WORDS:
            where = world.image.locate(site[0])
            raise Undecided(f"the store at {where} goes to no buffer or object that is known")
        last = words.start + t.BYTES * len(words) - 1
        require(t.between(address, words.start, last), "the object that it was seen to write")
        shift, aligned = (
            t.shl(t.and_(address, t.BYTES - size), 3),
            t.eq(t.and_(address, size - 1), 0),
        )
        for at in (at for at in words if world.semantics.allows(at, t.BYTES, WRITE)):
            hit = t.and_(aligned, t.eq(t.and_(address, -t.BYTES & t.MASK), at))
            before = self[word := Location("word", at)]
            after = t.or_(t.and_(before, t.xor(t.shl(mask, shift), t.MASK)), t.shl(value, shift))
            self[word] = t.ite(hit, after, before)
            if world.bypasses:
                self[Location("written", at)] = t.or_(self[Location("written", at)], hit)
                if (alike := self[Location("was alike", at)]) != 0:
                    self[Location("was alike", at)] = t.and_(alike, world.same(before))


def variables(roots: Iterable[Word], opaque: Iterable[Term] = ()) -> set[Origin]:
    """The variables under `roots`, each as the first execution has it."""
    stop = set(opaque)
    found = t.postorder(roots, enter=lambda term: term not in stop)
    return {term.args[0]._replace(second=False) for term in found if term.op == "variable"}
