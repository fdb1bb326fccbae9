"""Turns a policy in C's names into one of registers, and the code that a caller would run first.

What a register cannot hold at the entry, such as a pointer inside a structure or an argument on the
stack, starts in a spare register. That code puts it in its place.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.models.isa.program.ir import Instruction, Member, Parameter
from revizor_rtl.models.isa.program.items import FORMS, Item, split
from revizor_rtl.models.isa.program.policy import Policy, parse_policy
from revizor_rtl.models.isa.spec.registers import REGISTER_NUMBERS, REGISTERS, SP
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.support.errors import BadValue, UsageError, bad_value, suggest

_A0, _IN_REGISTERS, _REACH = 10, 8, 2048
_FAR = REGISTER_NUMBERS["t6"]
_SPARES = tuple(range(18, _FAR))
_STORES = {1: "sb", 2: "sh", 4: "sw", 8: "sd"}


class Written(NamedTuple):
    """A policy as the user gave it."""

    secret: Sequence[str] = ()
    public: Sequence[str] = ()
    registers: Mapping[str, int | str] = {}
    linked: Sequence[str] = ()
    alias: Mapping[str, str] = {}


def without_names(written: Written) -> Policy:
    """As much of it as can be read without the program. That finds most mistakes early."""

    def plain(texts: Iterable[str], flag: str) -> list[str]:
        items = {text: _parsed(text, flag) for text in split(texts)}
        return [
            text if item.is_register or not (item.extent or item.values) else f"data:{item.name}"
            for text, item in items.items()
            if _is_plain(item)
        ]

    fixed = {name: x for name, x in written.registers.items() if not _is_c_name(name)}
    secret, public = plain(written.secret, "--secret"), plain(written.public, "--public")
    public = [x for x in public if not (x.startswith("data:") and {x, x[5:]} & {*secret})]
    secret = [x for x in secret if not (x.startswith("data:") and x[5:] in public)]
    return replace(
        parse_policy(secret, public, fixed, written.linked), secrets=split(written.secret)
    )


def _is_plain(item: Item) -> bool:
    if item.is_register:
        return not _is_c_name(item.extent or "0")
    return item.kind != "arg" and "->" not in item.name


def _is_c_name(text: str) -> bool:
    is_like_a_register = re.fullmatch(r"(?i)[xats]\d+", text) or text.lower() in REGISTER_NUMBERS
    return bool(re.match(r"[^\W\d]", text)) and not is_like_a_register


def _parsed(text: str, flag: str) -> Item:
    try:
        return Item.parse(text)
    except ValueError as error:
        raise bad_value(f"{flag} {text}", error) from None


def _check_whole(item: Item, size: int) -> None:
    """`key[4]` of four words would leave three of them public, and nobody would notice."""
    if (
        item.offset is None
        and item.extent
        and item.extent[0].isdigit()
        and int(item.extent, 0) < size
    ):
        hint = f"Write {item.name} for all of it, or {item.name}+0[{item.extent}] for that part."
        raise BadValue(f"that is only a part of its {size:,} bytes", hint)


class Naming:
    def __init__(
        self,
        written: Written,
        parameters: Sequence[Parameter],
        symbols: Mapping[str, int],
        isa: Isa,
    ) -> None:
        self.code: list[Instruction] = []
        self._isa, self._symbols = isa, symbols
        self._parameters = {one.name: one for one in parameters}
        self._members = {x.name: x for one in parameters for x in one.members}
        self._homes: dict[str, int] = {}  # the register that each name starts in
        self._structures: dict[str, int] = {}  # the pointers that some field is behind, with sizes
        texts = " ".join([*written.secret, *written.public, *written.registers])
        taken = {REGISTER_NUMBERS.get(word.lower()) for word in re.findall(r"\w+", texts)}
        self._spares = [number for number in _SPARES if number not in taken]

        self._fixed: dict[str, int | str] = {}
        for name, value in written.registers.items():
            self._set(name, value)
        secret, public = (
            self._items(written.secret, "--secret"),
            self._items(written.public, "--public"),
        )
        declared = {x.name for x in (*secret, *public) if x.extent and x.offset is None}
        wholes = {REGISTERS[self._homes[name]]: size for name, size in self._structures.items()}
        public += [Item(x, extent=str(size)) for x, size in wholes.items() if x not in declared]
        public = [x for x in public if x._replace(offset=0) not in secret or x.name not in wholes]
        policy = parse_policy(map(str, secret), map(str, public), self._fixed, written.linked)
        self.aliases = [self._alias(*pair, policy) for pair in written.alias.items()]
        labels = {register: name for name, register in self._homes.items()}
        bare = {
            x
            for x in (*split(written.secret), *split(written.public))
            if x in policy.bare_registers
        }
        self.policy = replace(
            policy, secrets=split(written.secret), labels=labels, bare_registers=frozenset(bare)
        )

    def _set(self, name: str, value: int | str) -> None:
        self._fixed[self._register(name, flag := f"--set {name}={value}")] = value
        if self._is_wide(name) and re.fullmatch(r"-?(0x[\da-f]+|[1-9]\d*|0)", str(value), re.I):
            number, isa = int(str(value), 0), self._isa
            for half, own in enumerate((number, number >> isa.xlen)):
                self._fixed[self._register(name, flag, half)] = own & isa.mask

    def _is_wide(self, name: str) -> bool:
        return _is_c_name(name) and name in self._parameters and self._parameters[name].words > 1

    def _small(self, name: str, flag: str) -> str:
        """The register of a length or of a number in a range. An upper half is then zero."""
        if self._is_wide(name):
            self._fixed.setdefault(self._register(name, flag, 1), 0)
        return self._register(name, flag)

    def _items(self, texts: Iterable[str], flag: str) -> list[Item]:
        found = []
        for text in split(texts):
            try:
                found += self._item(Item.parse(text), f"{flag} {text}")
            except ValueError as error:
                raise bad_value(f"{flag} {text}", error) from None
        return found

    def _item(self, item: Item, flag: str) -> list[Item]:
        if item.extent and _is_c_name(item.extent):
            item = item._replace(extent=self._small(item.extent, flag))
        name, root = item.name, item.name.partition("->")[0]
        if item.is_register:
            return [item]
        is_symbol = root not in self._parameters and item.kind != "arg" and name == root
        if is_symbol or item.kind == "data":
            if name not in self._symbols and self._parameters and not item.kind:
                raise self._unknown(name, "data symbol or parameter")
            _check_whole(item, self._symbols.get(name, 0))
            return [item]
        if name in self._symbols and item.kind != "arg":
            hint = f"Write data:{name} for the symbol, or arg:{name} for the parameter."
            raise BadValue(f"'{name}' is both a data symbol and a parameter", hint)

        item, thing = item._replace(kind=""), self._named(name)
        if isinstance(thing, Member) and thing.points_to is None and not item.values:
            _check_whole(item, thing.size)
            start, size = item.offset or 0, int(item.extent, 0) if item.extent else thing.size
            if start + size > thing.size > 0:
                raise BadValue(f"'{name}' has only {thing.size:,} bytes", "A range counts bytes.")
            holder = REGISTERS[self._structure(thing.holder)]
            return [item._replace(name=holder, offset=thing.offset + start, extent=str(size))]
        if thing.points_to is not None and not item.extent:
            if not thing.points_to:
                raise BadValue(f"'{name}' is a pointer", f"Give its length in bytes: {name}[32].")
            item = item._replace(extent=str(thing.points_to))
        if item.values and item.values[-1] <= self._isa.mask:
            return [item._replace(name=self._small(name, flag))]
        words = thing.words if isinstance(thing, Parameter) and not item.extent else 1
        return [item._replace(name=REGISTERS[self._home(name, half)]) for half in range(words)]

    def _named(self, name: str) -> Parameter | Member:
        if found := self._parameters.get(name) or self._members.get(name):
            return found
        raise self._unknown(name, "parameter or field")

    def _unknown(self, name: str, what: str) -> BadValue:
        known = [*self._parameters, *self._members]
        hint = "C's names need the debugging information (-g) of a function that is not static."
        return BadValue(
            f"the entry has no {what} '{name}'", suggest(name, known) if known else hint
        )

    def _register(self, name: str, flag: str, half: int = 0) -> str:
        try:
            return REGISTERS[self._home(name, half)] if _is_c_name(name) else name
        except ValueError as error:
            raise bad_value(flag, error) from None

    def _structure(self, pointer: str) -> int:
        self._structures[pointer] = self._named(pointer).points_to or 0
        return self._home(pointer)

    def _home(self, name: str, half: int = 0) -> int:
        thing, key = self._named(name), name + " (upper half)" * half
        if isinstance(thing, Parameter) and thing.word + half < _IN_REGISTERS:
            return self._homes.setdefault(key, _A0 + thing.word + half)
        if key in self._homes:
            return self._homes[key]
        if not self._spares:
            raise BadValue(
                "too many values lie in memory", "Name fewer fields and stack arguments."
            )
        self._homes[key] = spare = self._spares.pop(0)
        size = self._isa.word_bytes
        if isinstance(thing, Parameter):
            self._store(spare, SP, size * (thing.word + half - _IN_REGISTERS), size)
        elif thing.size in _STORES and thing.size <= size:
            self._store(spare, self._structure(thing.holder), thing.offset, thing.size)
        else:
            raise BadValue(f"'{name}' does not fit in a register", FORMS)
        return spare

    def _store(self, register: int, base: int, offset: int, size: int) -> None:
        for _ in range(offset // (_REACH - 1)):
            self.code.append(Instruction("addi", _FAR, base, imm=_REACH - 1))
            base, offset = _FAR, offset - _REACH + 1
        self.code.append(Instruction(_STORES[size], 0, base, register, offset))

    def _alias(self, name: str, other: str, policy: Policy) -> str:
        flag = f"--alias {name}={other}"
        copy, original = (
            REGISTER_NUMBERS.get(self._register(x, flag).lower()) for x in (name, other)
        )
        buffers = {buffer.register for buffer in policy.buffers}
        if original not in buffers or not copy or copy in {*buffers, *policy.fixed}:
            hint = f"Declare {other} with --secret or --public, and leave {name} undeclared."
            raise UsageError(f"{flag}: it makes a pointer equal to that of a buffer", hint)
        self.code.insert(0, Instruction("addi", copy, original))
        return f"{name} is {other} (--alias)"
