"""Why `secure` may say less than it seems to. The search and the prover give the same notes."""

from collections.abc import Container, Iterator

from revizor_rtl.models.isa.encoding import decode
from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.instructions import OPERATIONS, REGISTERS, TRAP_CAUSES, Effect
from revizor_rtl.models.isa.program import Program
from revizor_rtl.models.isa.sempe import hint_of
from revizor_rtl.models.isa.subject import Subject, buffer_symbol
from revizor_rtl.oracles.symbolic.semantics import Op, Step


def of_trap(op: Op, image: Image, cause: int | None = None, on_false_path: bool = False) -> str:
    where = image.locate(op.pc) + ", also on a path that is not chosen," * on_false_path
    if op.effect is Effect.TRAP or cause:
        return f"the run ends at {where.rstrip(',')}: {TRAP_CAUSES[cause or op.size]}"
    what = "access" if op.effect in (Effect.LOAD, Effect.STORE) else "jump"
    return f"the {what} at {where} can trap, which ends the run"


def of_unsupported(op: Op, image: Image) -> str:
    what = "is not in RV32IM"
    if hint_of(decode(op.word)):
        what = "is SeMPE's, which is not modelled for a proof"
    elif image.machine.libra and decode(op.word).op in OPERATIONS:
        what = "is Libra's, which is modelled neither under speculation nor for a proof"
    return f"the instruction {op.word:#010x} at {image.locate(op.pc)} {what}"


def of_load(step: Step, image: Image) -> dict[str, None]:
    if isinstance(step.address, int) and image.stack_top <= step.address < image.machine.data.end:
        return {f"{image.locate(step.op.pc)} reads an argument on the stack, which is 0": None}
    return {}


def of_secrets(subject: Subject, read: Container[str]) -> Iterator[str]:
    """`read` has the symbols that some load may have reached."""
    policy, program = subject.policy, subject.program
    names = {name: f"'{name}'" for name, secret in policy.symbols.items() if secret}
    for buffer in (buffer for buffer in policy.buffers if buffer.secret):
        names[buffer_symbol(buffer)] = f"the buffer at {REGISTERS[buffer.register]}"
    objects = program.data if isinstance(program, Program) else ()
    constants = {symbol.name for data in objects if not data.writable for symbol in data.symbols}
    for name, text in names.items():
        if name not in read:
            yield f"no path reads {text}"
        if name in constants:
            yield f"{text} is a constant, so a compiler may have built its value into the code"
