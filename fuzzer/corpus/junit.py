"""A regression's report as JUnit XML."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(report: Mapping[str, Any]) -> bytes:
    def element(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        texts = {key: _NOT_XML.sub("\ufffd", str(value)) for key, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, texts)

    root = ElementTree.Element("testsuites", name="revizor regress")
    for design in dict.fromkeys(case["design"] for case in report["cases"]):
        cases = [case for case in report["cases"] if case["design"] == design]
        failures = sum(case["failed"] for case in cases)
        skipped = sum(case["status"] == "skipped" for case in cases)
        suite = element(
            root, "testsuite", name=design, tests=len(cases), failures=failures, skipped=skipped
        )
        for case in cases:
            test = element(suite, "testcase", classname=design, name=case["name"])
            message = f"{case['status']}: {case['detail']}"
            if case["failed"] or case["status"] == "skipped":
                element(test, "failure" if case["failed"] else "skipped", message=message)
            element(test, "system-out").text = _NOT_XML.sub(
                "\ufffd", f"{case['description']}\n{message}"
            )
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
