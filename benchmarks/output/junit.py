"""JUnit XML, which CI systems show as a list of tests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from millbench.benchmarks.output.markup import legal


@dataclass(frozen=True)
class JunitCase:
    suite: str
    name: str
    failure: str | None = None
    skipped: str | None = None
    output: str = ""


def junit_xml(name: str, cases: Iterable[JunitCase]) -> str:
    suites = defaultdict(list)
    for case in cases:
        suites[case.suite].append(case)
    root = Element("testsuites", _counts(name, [case for members in suites.values() for case in members]))
    for title, members in suites.items():
        suite = SubElement(root, "testsuite", _counts(title, members))
        for case in members:
            element = SubElement(suite, "testcase", classname=f"millbench.{title}", name=case.name)
            if case.failure is not None:
                SubElement(element, "failure", message=case.failure).text = case.failure
            elif case.skipped is not None:
                SubElement(element, "skipped", message=case.skipped)
            if case.output:
                SubElement(element, "system-out").text = case.output
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{legal(tostring(root, encoding="unicode"))}\n'


def _counts(name: str, cases: Sequence[JunitCase]) -> dict[str, str]:
    failures = sum(case.failure is not None for case in cases)
    skipped = sum(case.failure is None and case.skipped is not None for case in cases)
    return {"name": name, "tests": str(len(cases)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}
