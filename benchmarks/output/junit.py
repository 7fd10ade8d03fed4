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


def junit_xml(name: str, checks: Iterable[JunitCase]) -> str:
    suites = defaultdict(list)
    for check in checks:
        suites[check.suite].append(check)
    root = Element("testsuites", _counts(name, [check for members in suites.values() for check in members]))
    for title, members in suites.items():
        suite = SubElement(root, "testsuite", _counts(title, members))
        for check in members:
            case = SubElement(suite, "testcase", classname=f"millbench.{title}", name=check.name)
            if check.failure is not None:
                SubElement(case, "failure", message=check.failure).text = check.failure
            elif check.skipped is not None:
                SubElement(case, "skipped", message=check.skipped)
            if check.output:
                SubElement(case, "system-out").text = check.output
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{legal(tostring(root, encoding="unicode"))}\n'


def _counts(name: str, checks: Sequence[JunitCase]) -> dict[str, str]:
    failures = sum(check.failure is not None for check in checks)
    skipped = sum(check.failure is None and check.skipped is not None for check in checks)
    return {"name": name, "tests": str(len(checks)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}
