"""YAML as plain mappings, lists and text, each piece of text knowing where it was written.

The schema decides what is a number or a switch, so `1e-3`, `no` and `010` all arrive as typed.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ..base.errors import UsageError, place
from ..base.files import read_text
from ..base.settings import Written

LARGEST_RECIPE = 1_000_000
DEEPEST_NESTING = 20
MOST_VALUES = 100_000
# The parser in C is many times as fast, but not every build of PyYAML has it.
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST_PARSED_SLOWLY = 100_000
_NOTHING = ("", "~", "null", "Null", "NULL")


def load_file(path: Path) -> dict[str, Any]:
    """Read a recipe's file as nested mappings, lists and text, without checking its keys yet."""
    if path.stat().st_size > LARGEST_RECIPE:
        raise UsageError(f"{path}: it is over {LARGEST_RECIPE // 10**6} MB, the limit.\nGive a YAML recipe.")
    content = _Reader(str(path), path.parent, True).read(read_text(path))
    if not isinstance(content, dict):
        raise UsageError(f"{path}: a recipe is a set of `key: value` lines.\n`avfuse init grid` shows one.")
    return content


def name_in(text: str) -> str | None:
    """Find the `name` in the text of a recipe that may be wrong in any other way, or give None."""
    with suppress(UsageError):
        content = _Reader("", Path(), False).read(text)
        if isinstance(content, dict) and isinstance(content.get("name"), str):
            return str(content["name"])
    return None


def load_setting(setting: str) -> dict[str, Any]:
    """Turn an option `--set dotted.key=YAML` into the recipe that says just that."""
    key, equals, value = setting.partition("=")
    origin = f"--set {key}"
    if not equals or not key.strip():
        raise UsageError(f'--set {setting}: there is no "=".\nWrite it as --set model.mixtures=4.')
    return nested(Written.at(key.strip(), origin, Path()), _Reader(origin, Path(), False).read(value))


def as_settings(settings: Mapping[str, Any]) -> list[str]:
    """Write Python values by dotted key as `--set` takes them. They become JSON, which is YAML too."""
    return [f"{key}={json.dumps(value, default=str, ensure_ascii=False)}" for key, value in settings.items()]


def nested(dotted: Written, value: Any) -> dict[str, Any]:
    """Put a value under a dotted key, so that a.b gives {a: {b: value}}."""
    for key in reversed(dotted.split(".", DEEPEST_NESTING)):
        value = {Written.at(key, dotted.origin, dotted.folder): value}
    return value


def merged(below: Any, above: Any) -> Any:
    """Lay one recipe over another, so that what `above` says wins.

    Mappings merge key by key, and a number as a key reaches into a list. All else is replaced.
    """
    if isinstance(below, list) and isinstance(above, dict) and above and all(map(str.isdecimal, above)):
        for key in above:
            if int(key) >= len(below):
                raise UsageError(f"{key.origin}: the list has {len(below)} items.\nCount them from 0.")
        changes = {int(key): value for key, value in above.items()}
        return [merged(item, changes[at]) if at in changes else item for at, item in enumerate(below)]
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    kept = {key: value for key, value in below.items() if key not in above}
    return kept | {key: merged(below.get(key), value) for key, value in above.items()}


class _Reader:
    def __init__(self, name: str, folder: Path, has_lines: bool) -> None:
        self.name, self.folder, self.has_lines = name, folder, has_lines
        self.values = 0

    def read(self, text: str) -> Any:
        try:
            node = self._composed(text)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark and self.has_lines else None
            advice = "Indent with spaces, not tabs." if "\\t" in str(error.problem) else "Correct the YAML."
            raise UsageError(f"{place(self.name, line)}: {error.problem}.\n{advice}") from None
        except (yaml.YAMLError, UnicodeError):
            raise UsageError(f"{self.name}: it holds control characters.\nSave it as UTF-8 text.") from None
        return None if node is None else self._value(node, 0)

    def _composed(self, text: str) -> yaml.Node | None:
        try:
            self._check_size(text, _FAST_LOADER)
            return yaml.compose(text, _FAST_LOADER)
        except (yaml.YAMLError, UnicodeError):
            if len(text) > _LONGEST_PARSED_SLOWLY:
                raise
            # The parser in Python takes a little more, and names a fault more clearly.
            self._check_size(text, yaml.BaseLoader)
            return yaml.compose(text, yaml.BaseLoader)

    def _check_size(self, text: str, loader: Any) -> None:
        """Check the limits on the parser's events, as composing would first build all that is too much."""
        depth = values = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            values += isinstance(event, yaml.NodeEvent)
            self._check(depth, values, event)

    def _origin(self, node: Any) -> str:
        return place(self.name, node.start_mark.line + 1 if self.has_lines else None)

    def _check(self, depth: int, values: int, node: Any) -> None:
        if depth > DEEPEST_NESTING or values > MOST_VALUES:
            raise UsageError(
                f"{self._origin(node)}: the recipe is nested over {DEEPEST_NESTING} deep, or has over "
                f"{MOST_VALUES:,} values with its aliases spelled out.\nSimplify it."
            )

    def _value(self, node: yaml.Node, depth: int, may_be_nothing: bool = True) -> Any:
        self.values += 1
        self._check(depth, self.values, node)
        if node.tag.rpartition(":")[2] not in ("str", "seq", "map"):
            raise UsageError(f"{self._origin(node)}: recipes have no tags such as {node.tag}.\nRemove it.")
        if isinstance(node, yaml.SequenceNode):
            # In a list, null is the German for zero.
            return [self._value(item, depth + 1, False) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        assert isinstance(node, yaml.ScalarNode)
        if may_be_nothing and not node.style and node.value in _NOTHING:
            return None
        return Written.at(node.value, self._origin(node), self.folder)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = self._value(key_node, depth, False)
            if not isinstance(key, Written):
                raise UsageError(f"{self._origin(key_node)}: a key must be plain text.\nCorrect the YAML.")
            if key in mapping:
                first = next(other for other in mapping if other == key)
                assert isinstance(first, Written)
                raise UsageError(f'{key.origin}: the key "{key}" is given twice ({first.origin}).\nKeep one.')
            mapping[key] = self._value(value_node, depth)
        inherited = mapping.pop("<<", [])
        for part in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(part, dict):
                raise UsageError(f"{self._origin(node)}: << takes a mapping.\nCorrect the YAML.")
            mapping |= {key: value for key, value in part.items() if key not in mapping}
        return mapping
