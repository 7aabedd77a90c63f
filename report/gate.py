"""A regression check's verdicts, for the terminal and for CI systems."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from ..scoring.gate import Verdict

TITLE = "avfuse check"


def summary(verdicts: Sequence[Verdict], tolerance: float) -> str:
    """Say in one sentence how many of the compared figures have failed."""
    if failed := sum(verdict.failed for verdict in verdicts):
        return (
            f"{failed} of {len(verdicts)} figures are missing, are of another test set, "
            f"or fell by more than {tolerance:g} points."
        )
    return f"None of {len(verdicts)} figures fell by more than {tolerance:g} points."


def junit(verdicts: Sequence[Verdict]) -> str:
    """Give the verdicts as JUnit XML, with a test case for each figure."""
    failures = sum(verdict.failed for verdict in verdicts)
    suite = ElementTree.Element("testsuite", name=TITLE, tests=str(len(verdicts)), failures=str(failures))
    for verdict in verdicts:
        case = ElementTree.SubElement(
            suite, "testcase", classname="avfuse.check", name=_printable(verdict.name)
        )
        if verdict.failed:
            ElementTree.SubElement(case, "failure", message=str(verdict))
    return _xml(suite)


def junit_error(message: str) -> str:
    """Give the JUnit XML of a check that could not be made."""
    suite = ElementTree.Element("testsuite", name=TITLE, tests="1", failures="0", errors="1")
    case = ElementTree.SubElement(suite, "testcase", classname="avfuse.check", name="check")
    ElementTree.SubElement(case, "error", message=_printable(message))
    return _xml(suite)


def _xml(suite: ElementTree.Element) -> str:
    ElementTree.indent(suite)
    return ElementTree.tostring(suite, "unicode") + "\n"


def markdown(verdicts: Sequence[Verdict], tolerance: float) -> str:
    """Give the verdicts as a Markdown table, with the failures first."""
    lines = [
        f"## {TITLE}",
        "",
        summary(verdicts, tolerance),
        "",
        "| figure | result | |",
        "|---|---|---|",
    ]
    for verdict in sorted(verdicts, key=lambda verdict: not verdict.failed):
        outcome = "**failed**" if verdict.failed else "passed"
        lines.append(f"| {_escaped(verdict.name)} | {verdict} | {outcome} |")
    return "\n".join(lines) + "\n"


def markdown_error(message: str) -> str:
    """Give the Markdown summary of a check that could not be made."""
    return f"## {TITLE}\n\n**failed**: {_escaped(message)}\n"


def is_summary(text: str) -> bool:
    """Tell whether a text is a JUnit or Markdown summary that `avfuse check` has written."""
    return text.startswith((f"## {TITLE}\n", f'<testsuite name="{TITLE}"'))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>()#!|&~$@:]", r"\\\g<0>", _printable(text))


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)
