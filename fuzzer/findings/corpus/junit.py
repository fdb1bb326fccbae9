"""Results as JUnit XML."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from revizor_rtl import results
from revizor_rtl.fuzzer.findings.corpus.regress import verdict_of

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
OUTCOMES = {"violation": "failure", "inconclusive": "error", "none": ""}


class Test(NamedTuple):
    suite: str
    name: str
    outcome: str  # `failure`; `error`, if it should have given a verdict; `skipped`; or empty
    message: str
    output: str
    seconds: float = 0.0


def of_regression(report: results.Regressions) -> list[Test]:
    def test(case: results.ReplayedCase) -> Test:
        outcome = OUTCOMES[verdict_of(case)] or "skipped" * (case["status"] == "skipped")
        message = f"{case['status']}: {case['detail']}"
        output = f"{case['description']}\n{message}"
        return Test(case["design"], case["name"], outcome, message, output)

    return list(map(test, report["cases"]))


def junit(title: str, tests: Iterable[Test]) -> bytes:
    def element(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        texts = {key: _NOT_XML.sub("\ufffd", str(value)) for key, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, texts)

    suites: dict[str, list[Test]] = {}
    for test in tests:
        suites.setdefault(test.suite, []).append(test)
    root = ElementTree.Element("testsuites", name=title)
    for name, members in suites.items():
        outcomes = [test.outcome for test in members]
        counts = {key: outcomes.count(outcome) for key, outcome in _COUNTED.items()}
        suite = element(root, "testsuite", name=name, tests=len(members), **counts)
        for test in members:
            case = element(suite, "testcase", classname=name, name=test.name, time=test.seconds)
            if test.outcome:
                element(case, test.outcome, message=test.message)
            element(case, "system-out").text = _NOT_XML.sub("\ufffd", test.output)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
