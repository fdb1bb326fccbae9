"""YAML, TOML and JSON documents, checked against a schema, with errors that name the key."""

import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from revizor_rtl.support.errors import BadValue, UsageError, nearest, suggest
from revizor_rtl.support.files import read_text

_NO_TEXT = re.compile(r"(?<!\\)(\\\\)*\\(x00|ud[89ab])")  # as `repr` escapes them
MAX_DEPTH = 32

SchemaT = TypeVar("SchemaT", bound="Schema")


def fold(value: Any) -> Any:
    """Names from a fixed vocabulary are read without regard to case or surrounding space."""
    return value.strip().lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """A single item stands for a list of one, and an empty value for an empty list."""
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


Folded = BeforeValidator(fold)
Listed = BeforeValidator(listed)
Names = Annotated[tuple[Annotated[str, Folded], ...], Listed]


def one_of(name: str, known: list[str], what: str) -> str:
    """For a schema's validators."""
    if name not in known:
        raise BadValue(f"unknown {what} '{name}'", suggest(name, known))
    return name


def fold_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


class _UnknownKey(BadValue):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(f"unknown key '{key}'", suggest(key, known))
        self.key, self.is_misspelt = key, bool(nearest(key, known))


class Schema(BaseModel):
    """A table with a fixed set of keys."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded: dict[str, Any] = {}
        for key, value in data.items():
            if fold_key(key) not in cls.model_fields:
                raise _UnknownKey(str(key), cls.model_fields)
            if fold_key(key) in folded:
                raise ValueError(f"the key '{key}' is given twice")
            folded[fold_key(key)] = value
        return folded


class _YamlLoader(yaml.SafeLoader):
    """Refuses a repeated key, which would hide its first value, and aliases, which can explode.

    It leaves as text what YAML 1.1 would silently make something else of: `no`, `1:30`, a date.
    Where a key takes true or false, the schema reads that from the text.
    """

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        name = tag.rpartition(":")[2]
        if name in ("bool", "timestamp", "value") or (name in ("int", "float") and ":" in value):
            return self.DEFAULT_SCALAR_TAG
        return tag

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(None, None, "aliases are not supported", self.get_mark())
        return super().compose_node(parent, index)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> Any:
        text = super().construct_scalar(node)
        if node.tag.endswith(":int") and re.fullmatch(r"[-+]?0[0-7_]+", text):
            decimal, octal = (int(text.replace("_", ""), base) for base in (10, 8))
            if decimal != octal:
                problem = f"{text} could mean {decimal} or, in octal, {octal}. Write one of those."
                raise yaml.MarkedYAMLError(None, None, problem, node.start_mark)
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _depth(data: object) -> int:
    depth, level = 0, [data]
    while holders := [one for one in level if isinstance(one, dict | list)]:
        depth += 1
        level = [x for one in holders for x in (one.values() if isinstance(one, dict) else one)]
    return depth


def read_document(path: Path, syntax: str, version: int) -> dict[str, Any]:
    """Return the top-level table of a `yaml`, `toml` or `json` file of at most this version."""
    return parse_document(read_text(path), path, syntax, version)


def parse_document(text: str, path: Path, syntax: str, version: int) -> dict[str, Any]:
    too_deep = UsageError(f"{path}: its lists and tables are nested more than {MAX_DEPTH} deep")
    try:
        if syntax == "yaml":
            data = yaml.load(text.expandtabs(2).replace("\xa0", " "), _YamlLoader)
        else:
            data = tomllib.loads(text) if syntax == "toml" else json.loads(text)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: not valid {syntax.upper()}: {error}") from None
    except RecursionError:
        raise too_deep from None
    if _depth(data) > MAX_DEPTH:
        raise too_deep
    if _NO_TEXT.search(repr(data)):
        raise UsageError(f"{path}: a string in it has a NUL, or half of a character")
    if not isinstance(data, dict):
        raise UsageError(f"{path}: expected keys and values, in {syntax.upper()}")

    for key, found in data.items():
        if fold_key(key) == "version" and re.fullmatch(r"\d{1,9}", str(found)):
            data[key] = int(found)
            if data[key] > version:
                raise UsageError(
                    f"{path}: format version {found} is newer than this release reads ({version})",
                    "Upgrade revizor-rtl.",
                )
    return data


def validate(schema: type[SchemaT], data: dict[str, Any], origin: object) -> SchemaT:
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
    where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
    problem, hint, cause = first["msg"], "", first.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKey) and not cause.is_misspelt:
        hint = _misplaced(schema, cause.key)
    if first["type"] == "value_error":
        problem, hint = str(cause), hint or getattr(cause, "hint", "")
    elif first["type"] == "missing":
        problem = "this key is missing"
    elif first["type"] == "too_short":
        problem = "this must not be empty"
    elif first["type"] == "model_type":
        problem = f"expected keys and values, not {first['input']!r:.60}"
    else:
        problem = f"{problem[0].lower()}{problem[1:]}, not {first['input']!r:.60}"
    raise UsageError(f"{origin}: {where[1:] + ': ' if where else ''}{problem}", hint)


def _misplaced(schema: type[Schema], key: str) -> str:
    """In TOML, a line that is added at the end of a file goes into its last table."""
    if key in schema.model_fields:
        return "It belongs to no table: put it at the top level, before the first table."
    for table, field in schema.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f"Did you mean '{table}.{key}'?"
    return ""
