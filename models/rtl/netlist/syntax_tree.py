"""Verilator's elaborated syntax tree, which it writes as XML before 5.022 and as JSON since."""

import json
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree


class Node(NamedTuple):
    kind: str
    name: str
    attributes: dict[str, Any]
    children: list["Node"]

    def get(self, *keys: str) -> Any:
        """The attribute that has one of these names, by the version."""
        return next((self.attributes[key] for key in keys if key in self.attributes), "")

    @property
    def direction(self) -> str:
        return str(self.get("dir", "direction")).lower().replace("none", "")

    @property
    def module_key(self) -> str:
        """Of an instance, in `modules_of`."""
        return str(self.get("modp", "defName"))


def tree_arguments(version: str) -> list[str]:
    if tuple(map(int, version.split(".")[:2])) < (5, 22):
        return ["--xml-only", "--xml-output", "tree.xml"]
    return ["--json-only", "--json-only-output", "tree.json"]


def read_tree(folder: Path) -> Node:
    if (folder / "tree.xml").exists():
        root = _from_xml(ElementTree.parse(folder / "tree.xml").getroot())
        return next(child for child in root.children if child.kind == "netlist")
    return _from_json(json.loads((folder / "tree.json").read_text(errors="replace")))


def modules_of(root: Node) -> dict[str, Node]:
    """By their elaborated names. The top one comes first."""
    return {n.get("addr") or n.name: n for n in root.children if n.kind == "module"}


def _from_xml(element: ElementTree.Element) -> Node:
    children = [_from_xml(child) for child in element]
    return Node(element.tag, element.get("name", ""), dict(element.attrib), children)


def _from_json(item: dict[str, Any]) -> Node:
    lists = (value for value in item.values() if isinstance(value, list))
    children = [_from_json(child) for value in lists for child in value if isinstance(child, dict)]
    return Node(item["type"].lower(), item.get("name", ""), item, children)
