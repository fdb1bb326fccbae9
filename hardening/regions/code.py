"""`Code`: a program as one list of instructions, with its control flow, liveness and edits."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from revizor_rtl.models.isa.program.exposure import Role, role_of
from revizor_rtl.models.isa.program.ir import (
    RET,
    WORD,
    Function,
    Instruction,
    Line,
    Program,
    is_landing_pad,
)
from revizor_rtl.models.isa.program.printer import format_instruction
from revizor_rtl.models.isa.spec.hints import UNIMP
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import LABEL_REGISTER, LINKS, RA, REGISTER_NUMBERS, SP
from revizor_rtl.models.isa.spec.table import DIRECT_TRANSFERS, GROUPS, OPERATIONS
from revizor_rtl.support.errors import UsageError

EXIT = -1
"""Where a function's returns lead."""

_FP = REGISTER_NUMBERS["fp"]
BRANCHES = frozenset(GROUPS["branch"])
ACCESSES = frozenset(GROUPS["load"] + GROUPS["store"] + GROUPS["atomic"])

Replace = Callable[[int], tuple[list[Line], Sequence[Function]]]
"""What stands in for the instruction of this number, and the new functions that this needs."""


def mask(registers: Iterable[int]) -> int:
    return sum({1 << register for register in registers}) & ~1


def members(registers: int) -> list[int]:
    return [register for register in range(1, 32) if registers >> register & 1]


def _named(pattern: str) -> int:
    return mask(number for name, number in REGISTER_NUMBERS.items() if name[0] == pattern)


TEMPORARIES = (_named("t") | _named("a")) & ~mask([*LINKS, REGISTER_NUMBERS["tp"]])
CALLEE_SAVED = _named("s") & ~mask([SP])
PRESERVED = ~(TEMPORARIES | mask(LINKS)) & mask(range(32)) | mask([10, 11])
"""What a caller may read after a function, by the calling convention."""


def reads(one: Instruction) -> int:
    label = is_landing_pad(one) and one.imm != 0
    return (1 << one.rs1 | 1 << one.rs2 | label << LABEL_REGISTER) & ~1


def writes(one: Instruction) -> int:
    return 1 << one.rd & ~1


def effect(one: Instruction) -> Effect:
    return OPERATIONS[one.op].effect if one.op in OPERATIONS else Effect.TRAP


def is_call(one: Instruction) -> bool:
    return one.rd in LINKS and one.op.endswith(("jal", "jalr"))


def is_return(one: Instruction) -> bool:
    return one.op == "jalr" and role_of(one) is Role.RETURN


def transmitted(one: Instruction) -> int:
    """The registers that constant time needs to be public here."""
    if one.op in BRANCHES or one.op in GROUPS["division"]:
        return reads(one)
    is_indirect = one.op == "jalr" and not is_return(one)
    return 1 << one.rs1 & ~1 if one.op in ACCESSES or is_indirect else 0


def require_known(one: Instruction) -> None:
    """The model takes any other for a trap, which hides its registers and all that follows."""
    if one.op == WORD and one.imm not in (0, UNIMP):
        raise refusal(one, "is no known instruction, so what it does is unknown", "Leave it out.")


def after_pad(function: Function) -> tuple[list[Line], list[Line]]:
    """Its other names and its landing pad, which must stay first, and then the rest."""
    lines = list(function.lines())
    first = next((at for at, line in enumerate(lines) if not isinstance(line, str)), len(lines))
    pads = [x for x in lines[first : first + 1] if not isinstance(x, str) and is_landing_pad(x)]
    names = [x for x in lines[:first] if isinstance(x, str) and (pads or x[:2] != ".L")]
    return [*names, *pads], [x for x in lines[:first] if x not in names] + lines[
        first + len(pads) :
    ]


def redirected(program: Program, names: Mapping[str, str]) -> Program:
    """Each direct call of a key, or jump to it, goes to its value."""

    def redirect(one: Instruction) -> list[Line]:
        is_changed = one.op in DIRECT_TRANSFERS and one.symbol in names and not one.imm
        return [one._replace(symbol=names[one.symbol or ""]) if is_changed else one]

    return program.rewrite(redirect)


def refusal(one: Instruction, problem: str, hint: str = "") -> UsageError:
    error = UsageError(f"`{format_instruction(one)}` {problem}", hint)
    return error.within(f"{one.source.file}:{one.source.line}") if one.source else error


class Code:
    """Instructions go by their numbers. `outputs` are the registers read after the program."""

    def __init__(self, program: Program, outputs: int = PRESERVED) -> None:
        self.program, self._outputs = program, outputs
        self.instructions: list[Instruction] = []
        self.places: dict[str, int] = {}
        for line in program.lines():
            if isinstance(line, str):
                self.places[line] = len(self.instructions)
            else:
                self.instructions.append(line)
        self._names = {*self.places, *(s.name for data in program.data for s in data.symbols)}
        self._numbers = count()
        self._added: dict[int, str] = {}

    def fresh(self, stem: str = ".L") -> str:
        """A new label. Only a stem that is taken, or the default, gets a number."""
        name = stem
        while name in self._names or name == ".L":
            name = f"{stem}{next(self._numbers)}"
        self._names.add(name)
        return name

    def label(self, at: int) -> str:
        if at not in self._added:
            self._added[at] = self.fresh()
        return self._added[at]

    def name_of(self, at: int) -> str:
        return next(name for name, place in self.places.items() if place == at)

    def target(self, at: int) -> int:
        one = self.instructions[at]
        place = self.places.get(one.symbol, -1) if one.symbol else at
        if place < 0 or one.imm % 4 or not 0 <= place + one.imm // 4 < len(self.instructions):
            raise refusal(one, "leaves the program's code")
        return place + one.imm // 4

    @cached_property
    def taken(self) -> list[int]:
        """The code whose address the program takes."""
        names = {i.symbol for i in self.instructions if i.op not in DIRECT_TRANSFERS}
        names.update(word.symbol for data in self.program.data for word in data.relocations)
        places = {self.places[name] for name in names if name in self.places and name}
        return sorted(places - {len(self.instructions)})

    @cached_property
    def successors(self) -> list[tuple[int, ...]]:
        """Within a function: a call goes on behind itself, and a trap goes nowhere."""

        def after(at: int, one: Instruction) -> tuple[int, ...]:
            following = (at + 1,) if at + 1 < len(self.instructions) else ()
            if one.op in BRANCHES:
                return (*following, self.target(at))
            if one.op not in GROUPS["jump"] or is_call(one):
                return () if effect(one) is Effect.TRAP else following
            if one.op == "jal":
                return (self.target(at),)
            return (EXIT,) if is_return(one) else (*self.taken, EXIT)

        return [after(at, one) for at, one in enumerate(self.instructions)]

    def callees(self, at: int) -> list[int]:
        one = self.instructions[at]
        if not is_call(one):
            return []
        twin = [self.places[one.secret.twin]] if one.secret and one.secret.twin else []
        return [self.target(at), *twin] if one.op != "jalr" else self.taken

    def reach(self, starts: Iterable[int], stop: int = EXIT, calls: bool = False) -> set[int]:
        found: set[int] = set()
        pending = list(starts)
        while pending:
            if (at := pending.pop()) not in found and at not in (stop, EXIT):
                found.add(at)
                pending += self.successors[at]
                pending += self.callees(at) if calls else ()
        return found

    @cached_property
    def joins(self) -> dict[int, int]:
        """Each instruction's immediate post-dominator, if it can reach a return at all."""
        import networkx  # it takes as long to import as all else

        edges = [(to, at) for at, successors in enumerate(self.successors) for to in successors]
        return networkx.immediate_dominators(networkx.DiGraph([(EXIT, EXIT), *edges]), EXIT)

    @cached_property
    def live(self) -> list[int]:
        """The registers that may be read after each instruction has begun, through calls too."""
        code, flows = self.instructions, [list(one) for one in self.successors]
        bodies: dict[int, list[int]] = {}
        for at, callees in [
            (EXIT, self.roots()),
            *((n, self.callees(n)) for n in range(len(code))),
        ]:
            for callee in callees:
                if callee not in bodies:
                    bodies[callee] = [n for n in self.reach([callee]) if EXIT in self.successors[n]]
                for end in bodies[callee]:
                    flows[end] += [at + 1] if 0 <= at < len(code) - 1 else []
            if callees and at >= 0:
                flows[at] = list(callees)

        for at in (n for n, one in enumerate(code) if is_return(one)):
            flows[at] += self.taken  # its function may have changed ra

        live, changed = [0] * len(code) + [self._outputs], True
        ends = {end for root in self.roots() for end in bodies[root]}
        steps = [
            (at, reads(one), ~writes(one), [n for n in set(flows[at]) if n != EXIT or at in ends])
            for at, one in reversed(list(enumerate(code)))
        ]
        while changed:
            changed = False
            for at, read, kept, successors in steps:
                after = 0
                for successor in successors:
                    after |= live[successor]
                if (now := read | after & kept) != live[at]:
                    live[at], changed = now, True
        return live

    def live_after(self, branch: int) -> int:
        """Where the ways of a branch meet."""
        if (join := self.joins.get(branch, EXIT)) != EXIT:
            return self.live[join]
        ends = (at for at in self.reach([branch]) if EXIT in self.successors[at])
        return mask(register for at in ends for register in members(self.live[at]))

    @cached_property
    def named(self) -> int:
        return mask(r for one in self.instructions for r in (one.rd, one.rs1, one.rs2))

    def check_frame_can_move(self, function: int) -> None:
        body = [self.instructions[at] for at in sorted(self.reach([function]))]
        frame = max((-one.imm for one in body if one.rd == SP and one.op == "addi"), default=0)
        isa = self.program.isa
        # Above the return address lie the arguments, the variable ones first.
        saves = (
            x.imm + isa.word_bytes for x in body if (x.op, x.rs1, x.rs2) == (isa.store, SP, RA)
        )
        top = min(saves, default=frame)
        has_pointer = any(one[:5] == ("addi", _FP, SP, 0, top) for one in body)
        for one in body:
            from_sp = one.rs1 == SP and one.rd != SP and one.imm >= top
            from_fp = has_pointer and one.rs1 == _FP and one.rd != SP and one.imm >= 0
            if from_fp or (from_sp and one[:5] != ("addi", _FP, SP, 0, top)):
                problem = "reaches an argument on the stack, which the pass has to move"
                raise refusal(one, problem, "Pass at most eight arguments, and a fixed number.")

    def roots(self) -> list[int]:
        """Where running can start. A function that nothing calls may be called from outside."""
        used = {one.symbol for one in self.instructions}
        used.update(one.secret.twin for one in self.instructions if one.secret)
        names = [f.name for f in self.program.functions if f.name not in used]
        places = {
            self.places[name] for name in (self.program.entry, *self.program.exported, *names)
        }
        return sorted(places.union(self.taken) - {len(self.instructions)})

    def outer_functions(self) -> list[str]:
        """The functions that another file may call, by name or through a pointer."""
        roots = self.roots()
        return [f.name for f in self.program.functions if self.places[f.name] in roots]

    def jump(self, at: int) -> Instruction:
        return RET if at == EXIT else Instruction("jal", symbol=self.label(at))

    def rewritten(self, replacement: Replace) -> Program:
        """The program with each secret branch or call that can run replaced, and without the code
        that this leaves dead. Lines that replace a branch end in a jump.
        """
        edits: dict[int, list[Line]] = {}
        added: dict[str, Function] = {}
        alive: set[int] = set()
        pending = self.roots()
        while pending:
            if (at := pending.pop()) in alive or at == EXIT:
                continue
            alive.add(at)
            if not (one := self.instructions[at]).secret:
                pending += [*self.successors[at], *self.callees(at)]
                continue
            edits[at], functions = replacement(at)
            lines = edits[at] + [x for f in functions if f.name not in added for x in f.lines()]
            added |= {function.name: function for function in functions}
            places = self.places | {name: at for at, name in self._added.items()}
            symbols = {line.symbol for line in lines if isinstance(line, Instruction)}
            pending += [places[name] for name in symbols if name and name in places]
            pending += [at + 1] * is_call(one)

        dead = self.reach(self.roots(), calls=True) - alive
        for at, lines in edits.items():
            following = next((n for n in count(at + 1) if n not in dead), 0)
            if following in self._added and lines[-1] == self.jump(following):
                lines.pop()
        return self._assembled(edits | {at: [] for at in dead}, added.values())

    def _assembled(self, edits: Mapping[int, Sequence[Line]], added: Iterable[Function]) -> Program:
        numbers, bodies = count(), {}
        for function in self.program.functions:
            lines: list[Line] = []
            for line in function.lines():
                if isinstance(line, str):
                    lines.append(line)
                else:
                    at = next(numbers)
                    lines += [*filter(None, [self._added.get(at)]), *edits.get(at, [line])]
            bodies[function.name] = lines
        bodies |= {function.name: list(function.lines()) for function in added}

        code = [x for lines in bodies.values() for x in lines if isinstance(x, Instruction)]
        used = {self.program.entry, *self.program.exported, *(one.symbol for one in code)}
        used.update(one.secret.twin for one in code if one.secret)
        used.update(
            n for d in self.program.data for r in d.relocations for n in (r.symbol, r.minus)
        )
        functions = []
        for name, lines in bodies.items():
            kept = [x for x in lines if not isinstance(x, str) or x in used or x[:2] != ".L"]
            if kept or name in used:
                functions.append(Function.of(name, kept))
        return replace(self.program, functions=tuple(functions))
