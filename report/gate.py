"""A regression check's verdicts, for the terminal and for CI systems."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from ..scoring.gate import Verdict


def summary(verdicts: Sequence[Verdict], tolerance: float) -> str:
    if failed := sum(verdict.failed for verdict in verdicts):
        return f"{failed} of {len(verdicts)} figures are missing, or fell by more than {tolerance:g} points."
    return f"None of {len(verdicts)} figures fell by more than {tolerance:g} points."


def junit(verdicts: Sequence[Verdict]) -> str:
    failures = sum(verdict.failed for verdict in verdicts)
    suite = ElementTree.Element(
        "testsuite", name="avfuse check", tests=str(len(verdicts)), failures=str(failures)
    )
    for verdict in verdicts:
        case = ElementTree.SubElement(
            suite, "testcase", classname="avfuse.check", name=_printable(verdict.name)
        )
        if verdict.failed:
            ElementTree.SubElement(case, "failure", message=str(verdict))
    ElementTree.indent(suite)
    return ElementTree.tostring(suite, "unicode") + "\n"


def markdown(verdicts: Sequence[Verdict], tolerance: float) -> str:
    lines = [
        "## avfuse check",
        "",
        summary(verdicts, tolerance),
        "",
        "| figure | result | |",
        "|---|---|---|",
    ]
    for verdict in sorted(verdicts, key=lambda verdict: not verdict.failed):
        name = re.sub(r"[\\`*_{}\[\]<>()#!|&~$@:]", r"\\\g<0>", _printable(verdict.name))
        lines.append(f"| {name} | {verdict} | {'**failed**' if verdict.failed else 'passed'} |")
    return "\n".join(lines) + "\n"


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)
