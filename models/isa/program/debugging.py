"""What an ELF file's debugging information says of how a function is called."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from elftools.elf.elffile import ELFFile

from revizor_rtl.models.isa.program.ir import Member, Parameter

_ASSEMBLY = 0x8001
_BOOLEAN, _SIGNED, _UNSIGNED = (2,), (5, 6), (7, 8, 16)  # base types' encodings
_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_C = (1, 2, 12, 29, 44)  # its standards. In other languages, a structure's size does not settle it.
_STRUCTURES = ("DW_TAG_structure_type", "DW_TAG_union_type")
_MAX_LINKS, _MAX_POINTERS, _MAX_MEMBERS = 64, 3, 512


class _Unknown(Exception):
    """Where an argument goes cannot be told, and so neither where those after it do."""


def parameters(content: bytes, address: int) -> tuple[Parameter, ...]:
    """Those of the function at `address` under the integer convention, as far as they are known."""
    found: list[Parameter] = []
    try:
        if function := _function(ELFFile(io.BytesIO(content)), address):
            _collect(function, found)
    except Exception:  # pyelftools fails in many ways on damaged data. Less is then assumed.
        pass
    return tuple(found)


def _function(file: Any, address: int) -> Any:
    if not file.get_section_by_name(".debug_info"):
        return None
    for unit in file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs():
        if _value(top := unit.get_top_DIE(), "language") != _ASSEMBLY:
            for entry in top.iter_children():
                if entry.tag == "DW_TAG_subprogram" and _value(entry, "low_pc") == address:
                    return entry
    return None


def _collect(function: Any, found: list[Parameter]) -> None:
    """A compiler may change how a function is called, unless other files can call it."""
    if "DW_AT_abstract_origin" in function.attributes:
        function = function.get_DIE_from_attribute("DW_AT_abstract_origin")
    is_c = _value(function.cu.get_top_DIE(), "language") in _C
    if not _value(function, "external") or (is_c and not _value(function, "prototyped")):
        return
    result, wide = _type(function), function.cu["address_size"]
    word = int(
        result is not None and _size(result, is_c) > 2 * wide
    )  # the address for a large result
    for entry in function.iter_children():
        if entry.tag == "DW_TAG_formal_parameter":
            kind = _type(entry)
            size, encoding = _size(kind, is_c), _value(kind, "encoding")
            is_narrow = size < wide and encoding in (*_BOOLEAN, *_SIGNED, *_UNSIGNED)
            bits = 1 if encoding in _BOOLEAN else 8 * (size if is_narrow else wide)
            is_signed = encoding in _SIGNED or (is_narrow and size == 4)  # RV64 extends any int so
            name = (_value(entry, "name") or b"").decode(errors="replace")
            shape = 1 + (wide < size <= 2 * wide), bits, is_signed, _points_to(kind)
            members = tuple(islice(_behind(kind, name, _MAX_POINTERS), _MAX_MEMBERS))
            found.append(Parameter(name, word, *shape, members))
            word += found[-1].words


def _points_to(kind: Any) -> int | None:
    if kind.tag.removeprefix("DW_TAG_") not in _POINTERS:
        return None
    target = _type(kind)
    return _value(target, "byte_size") or 0 if target and target.tag in _STRUCTURES else 0


def _behind(pointer: Any, name: str, depth: int) -> Iterator[Member]:
    """The nearest first."""
    fields = [*_fields(_type(pointer), f"{name}->", 0)] if depth and _points_to(pointer) else []
    for path, offset, kind in fields:
        yield Member(path, name, offset, _whole_size(kind), _points_to(kind))
    for path, _, kind in fields:
        yield from _behind(kind, path, depth - 1)


def _fields(structure: Any, prefix: str, start: int) -> Iterator[tuple[str, int, Any]]:
    """A field of some bits has no bytes of its own, and so is left out."""
    for entry in structure.iter_children():
        offset = _value(entry, "data_member_location") or 0
        if entry.tag != "DW_TAG_member" or _value(entry, "bit_size") or not isinstance(offset, int):
            continue
        name, kind = (_value(entry, "name") or b"").decode(errors="replace"), _type(entry)
        yield from [(prefix + name, start + offset, kind)] * bool(name)
        if kind.tag in _STRUCTURES:
            yield from _fields(kind, f"{prefix}{name}{'.' * bool(name)}", start + offset)


def _whole_size(kind: Any) -> int:
    if kind.tag != "DW_TAG_array_type":
        return int(_value(kind, "byte_size") or kind.cu["address_size"])
    size = _whole_size(_type(kind))
    for one in kind.iter_children():
        last = _value(one, "upper_bound")
        size *= _value(one, "count") or (0 if last is None else last + 1)
    return size


def _value(entry: Any, name: str) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return attribute and attribute.value


def _type(entry: Any) -> Any:
    """Under its other names and its qualifiers. None for `void`."""
    for _ in range(_MAX_LINKS):
        if "DW_AT_type" not in entry.attributes:
            return None
        entry = entry.get_DIE_from_attribute("DW_AT_type")
        is_named_number = entry.tag == "DW_TAG_enumeration_type" and _value(entry, "type")
        if entry.tag.removeprefix("DW_TAG_") not in _ALIASES and not is_named_number:
            return entry
    raise _Unknown


def _size(kind: Any, is_c: bool) -> int:
    if kind.tag.removeprefix("DW_TAG_") in _POINTERS:
        return int(kind.cu["address_size"])
    if not _value(kind, "byte_size") or not (is_c or kind.tag == "DW_TAG_base_type"):
        raise _Unknown
    return int(_value(kind, "byte_size"))
