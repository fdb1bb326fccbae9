"""Which signals each signal of a design is computed from, read from Verilator's syntax tree."""

from collections.abc import Iterator
from typing import TypedDict

from revizor_rtl.models.rtl.netlist.syntax_tree import Node, modules_of

_ASSIGNMENTS = ("assign", "assigndly", "assignw")
_REFERENCES = ("varref", "varxref", "funcref")


class Module(TypedDict):
    """Plain data, since it is cached as JSON. A name that is read may end in `:MASK`."""

    name: str
    reads: dict[str, list[tuple[str, bool]]]  # by signal: what it reads, and whether as control
    cells: dict[str, str]  # each instance's module
    pins: dict[str, dict[str, list[str]]]  # by instance and input port: the signals that drive it


def read_netlist(root: Node) -> dict[str, Module]:
    """The top module comes first."""
    nodes = modules_of(root)
    return {key: _module(node, nodes) for key, node in nodes.items()}


def _module(root: Node, modules: dict[str, Node]) -> Module:
    reads: dict[str, dict[tuple[str, bool], None]] = {}
    module = Module(name=root.attributes.get("origName", root.name), reads={}, cells={}, pins={})

    def assign(target: Node, sources: list[tuple[str, bool]]) -> None:
        written = list(_read(target))
        for name in (name for name, is_index in written if not is_index):
            indices = (entry for entry in written if entry[1])
            reads.setdefault(name.partition(":")[0], {}).update(dict.fromkeys([*sources, *indices]))

    def connect(cell: Node) -> None:
        key = cell.module_key
        if key not in modules:
            return
        module["cells"][cell.name], module["pins"][cell.name] = key, {}
        outputs = {port.name for port in modules[key].children if port.direction == "output"}
        for pin in (pin for pin in cell.children if pin.kind == "pin"):
            if pin.name in outputs:
                assign(pin, [(f"{cell.name}.{pin.name}", False)])
            else:
                module["pins"][cell.name][pin.name] = [name for name, _ in _read(pin)]

    def visit(node: Node, conditions: list[tuple[str, bool]]) -> None:
        children = node.children
        if node.kind == "cell":
            return connect(node)
        if node.kind in _ASSIGNMENTS and len(children) >= 2:
            return assign(children[1], [*_read(children[0]), *conditions])
        if node.kind in ("if", "case") and children:
            conditions = [*conditions, *_read(children[0], True)]
            for item in (item for item in children[1:] if item.kind == "caseitem"):
                labels = (x for x in item.children if not _holds_statements(x))
                conditions += [entry for label in labels for entry in _read(label, True)]
        for child in children:
            visit(child, conditions)
        return None

    visit(root, [])
    module["reads"] = {name: list(entries) for name, entries in reads.items()}
    return module


def _holds_statements(node: Node) -> bool:
    return node.kind in _ASSIGNMENTS or any(map(_holds_statements, node.children))


def _constant_bits(select: Node) -> str:
    """The mask of a constant part of a signal or of an array's element, in hexadecimal."""
    whole, *rest = select.children
    numbers = [
        int(x.name.rpartition("h")[2], 16) for x in rest if x.kind == "const" and "h" in x.name
    ]
    if whole.kind not in ("varref", "varxref", "arraysel") or len(numbers) < len(rest):
        return ""
    width = numbers[1] if numbers[1:] else select.attributes.get("widthConst", 0)
    return f"{(1 << width) - 1 << numbers[0]:x}" if width else ""


def _read(node: Node, is_control: bool = False) -> Iterator[tuple[str, bool]]:
    """A select of a multiplexer, and an index, are control."""
    if node.kind == "sel" and (bits := _constant_bits(node)):
        for name, is_index in _read(node.children[0]):
            yield name if is_index or ":" in name else f"{name}:{bits}", is_control or is_index
        return
    if node.kind in _REFERENCES:
        scope = node.attributes.get("dotted") if node.kind == "varxref" else ""
        yield f"{scope}.{node.name}" if scope else node.name, is_control
    for number, child in enumerate(node.children):
        selects = node.kind == "cond" and number == 0
        indexes = node.kind in ("arraysel", "sel") and number > 0
        yield from _read(child, is_control or selects or indexes)
