"""Files of questions and decision trees, as HHEd's ST writes them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from ...base.errors import AvfuseError, place
from ...hmm.model.parameters import State
from ...hmm.training.trees import Node, Question, Trees
from .strings import excerpt, names_in, numbered_lines, quoted, split_fields, unquote

_QUESTION = re.compile(r"""QS\s+('[^']*'|"[^"]*"|\S+)\s*\{(.*)\}""")
_TITLE = re.compile(r"(.+)\[(\d{1,4})\]")


def format_trees(questions: Iterable[Question], trees: Trees) -> str:
    """Write questions and decision trees as text. The leaves' states must have names."""
    lines = [f"QS '{q.name}' {{ {','.join(map(quoted, reversed(q.patterns)))} }}" for q in questions]
    lines.append("")
    for (phone, state), root in trees.items():
        lines.append(f"{phone}[{state + 2}]")
        splits = sorted((node for node in root.walk() if node.question), key=lambda node: node.rank)
        rows = [_row(node) for node in splits]
        lines += ["{", *rows, "}", ""] if rows else [f"   {quoted(root.state.name)}", ""]
    return "\n".join(lines) + "\n"


def _row(node: Node) -> str:
    assert node.question
    answers = (
        f"  {-to.rank:5}    " if to.question else f" {quoted(to.state.name):>9} "
        for to in (node.no, node.yes)
    )
    name = f"'{node.question.name}'"
    return f" {-node.rank:3} {name:>24} " + "".join(answers)


def read_questions(path: Path) -> list[Question]:
    """Read the QS lines of a script for HHEd, or of a file of trees."""
    matches = [
        (number, _QUESTION.fullmatch(line)) for number, line in numbered_lines(path) if line.startswith("QS")
    ]
    for number in (number for number, match in matches if not match):
        raise AvfuseError(
            f"{place(path, number)}: this is no question.\nWrite it as QS 'Nasal' {{ m-*,n-* }}."
        )
    if not matches:
        raise AvfuseError(f"{path}: it has no questions.\nWrite each as QS 'Nasal' {{ m-*,n-* }}.")
    return [_question(match) for _, match in matches if match]


def _question(match: re.Match[str]) -> Question:
    return Question(unquote(match[1]), reversed(names_in(match[2].replace(",", " "))))


def read_trees(path: Path, states: Mapping[str, State]) -> tuple[list[Question], Trees]:
    """Read questions and decision trees. states: the tied states that the leaves name."""

    def fail(cause: str) -> NoReturn:
        raise AvfuseError(f"{place(path, number)}: {cause}.\nGive the file that ST wrote for these models.")

    def node_for(field: str) -> Node:
        if re.fullmatch(r"-\d{1,9}", field):
            if field in waiting:
                fail(f"node {field} is used twice")
            return waiting.setdefault(field, Node(rank=-int(field)))
        if unquote(field) not in states:
            fail(f"the state {field} is undefined")
        return Node(state=states[unquote(field)])

    questions: dict[str, Question] = {}
    trees: Trees = {}
    # The nodes of the current tree that a line has yet to define.
    waiting: dict[str, Node] = {}
    number = 0
    for number, line in numbered_lines(path):  # noqa: B007 (`fail` names it.)
        fields = split_fields(line)
        if match := _QUESTION.fullmatch(line):
            questions[unquote(match[1])] = _question(match)
        elif not waiting and (match := _TITLE.fullmatch(line)):
            trees[unquote(match[1]), int(match[2]) - 2] = waiting["0"] = Node()
        elif len(fields) == 4 and fields[0] in waiting and unquote(fields[1]) in questions:
            node = waiting.pop(fields[0])
            node.question, node.no, node.yes = questions[unquote(fields[1])], *map(node_for, fields[2:])
        elif len(fields) == 1 and line not in ("{", "}") and "0" in waiting:
            waiting.pop("0").state = node_for(quoted(unquote(line))).state
        elif line != "{" and (line != "}" or waiting):
            fail(f"{excerpt(line)} does not belong here")
    if waiting:
        fail("the last tree is incomplete")
    return list(questions.values()), trees
