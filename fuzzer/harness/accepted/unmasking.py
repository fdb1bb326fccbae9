"""Takes accepted failures out of a test case, one by one, until none or another is left."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice

from elftools.elf.elffile import ELFFile

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.bench import Bench, Unrepeatable
from revizor_rtl.fuzzer.harness.finding import Diagnosis, Witness
from revizor_rtl.fuzzer.harness.narrow import is_alike, narrow
from revizor_rtl.fuzzer.harness.signatures import is_among
from revizor_rtl.fuzzer.harness.staging import Staged, stage
from revizor_rtl.models.isa.program.encoding import assemble, compressions
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.ir import NOP, Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.spec.table import TRANSFERS
from revizor_rtl.oracles.hardware.equivalence import Relation
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import search
from revizor_rtl.oracles.software.symbolic.start import either
from revizor_rtl.oracles.software.symbolic.terms import workspace
from revizor_rtl.support.errors import RevizorError

_MOST_FAILURES = 256  # that are taken out of one class of inputs

Failure = tuple[Witness, Diagnosis]


class Tangled(Exception):
    """There are so many accepted failures in a test case that what they hide stays unseen."""


def unmask(
    bench: Bench, witness: Witness, accepted: Collection[str], excused: list[str]
) -> Failure | None:
    """Return a failure that is not accepted, and add those before it to `excused`.

    The witness may have many inputs, each of which is compared with the first. An accepted leak is
    taken out in two ways: the inputs are made to agree on what it shows, and its transmitter is
    replaced, in case a later leak shows the same bytes.
    """
    failures = _failures(bench, witness)
    for found, diagnosis in islice(failures, _MOST_FAILURES):
        if not is_among(diagnosis.signature, accepted):
            return found, diagnosis
        excused.append(diagnosis.signature)
    if next(failures, None):
        raise Tangled
    return None


def _failures(bench: Bench, witness: Witness) -> Iterator[Failure]:
    pending, traps = deque([witness]), None
    while pending:
        edited = pending.popleft()
        try:
            staged = stage(bench, edited)
        except RevizorError:
            continue
        has_trap = any(result.outcome.trap != NO_TRAP for result in staged.expected)
        traps = has_trap if traps is None else traps
        if has_trap and not traps:
            continue
        image = bench.image
        for found, diagnosis in _of_program(bench, edited, staged):
            original = replace(found, program=witness.program)
            if edited is not witness and diagnosis.blame == "software" and not image.cast:
                is_genuine = diagnosis.address in _transmitters(bench, original)
                stage(bench, edited)
                if not is_genuine:  # the edit made this one
                    continue
            yield found, diagnosis
            if program := _without(found.program, image, diagnosis):
                pending.append(replace(found, program=program))


def _of_program(bench: Bench, witness: Witness, staged: Staged) -> Iterator[Failure]:
    (setting, inputs, expected), image = staged, bench.image
    results, right = bench.run(setting, inputs), []
    for values, packed, model, rtl in zip(witness.inputs, inputs, expected, results, strict=False):
        if not bench.is_wrong(model, rtl):
            right.append((values, packed, rtl.digests[:]))
        elif diagnosis := bench.diagnose_result(setting, packed, quick=True):
            yield replace(witness, inputs=(values,)), diagnosis

    shown: list[int] = []  # the bytes that have leaked
    for values, b, digests in right[1:]:
        first, a, reference = right[0]
        while digests != reference:
            if (rest := _restored(a, b, shown)) != b:
                (rtl,), (model,) = bench.run(setting, [rest]), bench.model.run(SEQUENTIAL, [rest])
                b, digests = rest, reference if bench.is_wrong(model, rtl) else rtl.digests[:]
                continue
            is_equal = not witness.secrets or (
                not bench.contract.needs_policy and bench.relation(a, b) is Relation.EQUAL
            )
            if not is_alike(bench, a, b, is_equal):
                break
            if a == b or (near := narrow(bench, setting, a, b, is_equal)) == a:
                raise Unrepeatable
            shown += [at for at, (x, y) in enumerate(zip(a, near, strict=True)) if x != y]
            if is_equal and bench.relation(a, near, whole=True) is not Relation.EQUAL:
                is_equal = False
                if not witness.secrets:
                    continue
            if diagnosis := bench.diagnose_pair(setting, a, near, quick=is_equal):
                pair = first, image.unpack_input(near, values)
                yield replace(witness, inputs=pair), diagnosis


def _restored(a: bytes, b: bytes, offsets: list[int]) -> bytes:
    mixed = bytearray(b)
    for at in offsets:
        mixed[at] = a[at]
    return bytes(mixed)


def _transmitters(bench: Bench, witness: Witness) -> set[int]:
    """Each instruction at which the contract tells the two inputs apart."""
    a, b = stage(bench, witness).inputs
    with workspace(bench.image.isa.xlen):
        found = search(bench.image, bench.contract, either(bench.image, a, b), Limits())
    return {violation.pc for violation in found.violations}


def _without(
    program: Program | Executable, image: Image, diagnosis: Diagnosis
) -> Program | Executable | None:
    """The instruction's operands still flow into its destination, so that what follows has them."""
    if diagnosis.address is None or diagnosis.transmitter == "path":
        return None
    old = image.instruction_at(diagnosis.address)
    new = old._replace(op="or" if old.op == "add" else "add", imm=0, symbol=None)
    if old.op in (*TRANSFERS, "or") or not old.rd:
        new = NOP
    if new == old:
        return None
    if isinstance(program, Program):
        edited = program.rewrite(lambda one: [new if one is old else one])
        return None if edited == program else edited

    if old.short:
        new = next(iter(compressions(new, image.isa) or compressions(NOP, image.isa)))
    word = assemble([new], diagnosis.address, {})
    file = bytearray(program.file)
    for offset in ELFFile(BytesIO(file)).address_offsets(diagnosis.address, len(word)):
        file[offset : offset + len(word)] = word
    segments = (*program.segments, (diagnosis.address, word))
    return replace(program, segments=segments, file=bytes(file))
