"""Times the model of revizor-fuzzer, in its own environment. benchmarks/model.py runs this.

Usage: peer_model.py INPUTS PROGRAM.asm...  It prints traces a second.
"""

import json
import sys
import time
from pathlib import Path

from rvzr import factory
from rvzr.config import CONF
from rvzr.isa_spec import InstructionSet


def operand(kind, written=False):
    values = {"REG": ["rax", "rbx", "rcx", "rdx", "rsi", "rdi"], "MEM": [], "IMM": ["bitmask"]}
    return {"type_": kind, "values": values[kind], "src": True, "dest": written, "width": 64}


def instruction_set(path):
    """Its own list is a download, so this has only the forms that the programs use."""
    forms = [(name, "REG", "REG") for name in ("add", "sub", "xor", "or")]
    forms += [("and", "REG", "IMM"), ("mov", "REG", "MEM"), ("mov", "MEM", "REG")]
    specs = [
        {
            "name": name,
            "category": "BASE-BINARY",
            "is_control_flow": False,
            "operands": [operand(first, True) | {"src": name != "mov"}, operand(second)],
            "implicit_operands": [],
        }
        for name, first, second in forms
    ]
    path.write_text(json.dumps(specs))
    return InstructionSet(str(path))


def main():
    count, *files = sys.argv[1:]
    CONF.set_to_arch_defaults()
    CONF.contract_observation_clause, CONF.contract_execution_clause = "ct", ["seq"]
    isa = instruction_set(Path(files[0]).with_name("isa.json"))
    generator, parser = factory.get_program_generator(1, isa), factory.get_asm_parser(isa)
    programs = [parser.parse_file(file, generator, factory.get_elf_parser()) for file in files]
    inputs = factory.get_data_generator(1).generate(int(count), 1)
    model = factory.get_model((0x100_0000, 0x800_0000))

    start = time.process_time()
    for program in programs:
        model.load_test_case(program)
        traces, _ = model.trace_test_case_with_taints(inputs, 1)
        if len(set(traces)) < 2:
            sys.exit("the traces do not depend on the input")
    print(len(programs) * len(inputs) / (time.process_time() - start))


if __name__ == "__main__":
    main()
