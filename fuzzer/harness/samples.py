"""Test cases with their inputs, as a campaign would draw them, without running any RTL."""

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.fuzzer.generator.case import Case
from revizor_rtl.fuzzer.harness.bench import MODEL_STEPS
from revizor_rtl.fuzzer.harness.classes import Classes, Drawing
from revizor_rtl.fuzzer.harness.finding import Witness
from revizor_rtl.fuzzer.harness.runner import Recipe
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.rtl.manifest.design import Design
from revizor_rtl.oracles.hardware.equivalence import shallow


def sample(
    case: Case, contract: Contract, design: Design, machine: Machine, inputs: int, drawing: Drawing
) -> Witness:
    """Its inputs come class by class. Its environment and training are the first class's."""
    image = link(case.program, machine, case.inputs, False, contract.needs_policy)
    model, drawn = Model(MODEL_STEPS), shallow(contract, design.manifest.speculation)
    model.load(image)
    classes, packed = Classes(model, image, drawn, case, drawing.entropy), list[bytes]()
    for number, size in enumerate(drawing.sizes(inputs)):
        plan = drawing.plan(case, number)
        packed += classes.members(classes.draw(plan)[0], size, plan.seed)[0]
    first = drawing.plan(case, 0)
    members, training = (
        tuple(image.unpack_input(one, case.template) for one in these)
        for these in (packed, classes.draw(first)[1])
    )
    return Witness(case.program, members, first.environment, training, generated=True)


def sample_of(recipe: Recipe, index: int, data: bytes | None) -> Witness:
    case, machine = recipe.case(index, data), recipe.target.machine
    return sample(
        case,
        recipe.contract,
        recipe.target.design,
        machine,
        min(recipe.inputs, 256),
        recipe.drawing,
    )
