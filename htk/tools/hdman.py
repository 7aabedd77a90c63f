"""HDMan: merges and edits dictionaries."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, compress, count, repeat
from operator import add, eq
from pathlib import Path
from typing import Any

from ...hmm.model.triphones import split_contexts
from ..common.command import Call, Flag, Tool
from ..common.output import listed, warn, write_texts
from ..editing.dictionaries import BETWEEN, DictionaryEditor, Entries, all_phones, phones_in
from ..formats.dictionary import entry_in
from ..formats.scripts import renamed
from ..formats.strings import (
    as_bytes,
    escape,
    escaped,
    first_name,
    is_plain,
    numbered_lines,
    trimmed_lines,
)

_USAGE_HEADING = (
    "",
    "Dictionary Usage Statistics",
    "-" * 27,
    "  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed",
)


class _Source:
    """A dictionary's lines with their words. Only those that are wanted are parsed, as most usually are not.

    used: the keys of the pronunciations that were taken from it.
    """

    def __init__(self, call: Call, index: int, editor: DictionaryEditor) -> None:
        self.index, self.editor, self.path = index, editor, Path(call.operands[1 + index])
        skipped = max(
            (int(float(lines)) for lines, to in call.given.get("-h", []) if float(to) == index + 1), default=0
        )
        comments, lines = call.text("-a") or "#", trimmed_lines(self.path)
        self._all_lines = lines
        # An empty line's first sign is in any string.
        self._places = [at for at in range(max(skipped, 0), len(lines)) if lines[at][:1] not in comments]
        self._fields = [lines[at].split(None, 1)[0] for at in self._places]
        self._words = list(self._fields)
        for at, field in () if editor.raw else enumerate(self._fields):
            if field[0] in "\"'" or "\\" in field:
                self._words[at] = first_name(lines[self._places[at]])
        self.keys = list(map(editor.renamed, self._words)) if editor.renames else self._words
        if not self.keys:
            warn(f"{self.path}: the dictionary has no words.")
        self.used: list[str] = []

    def entries(self, wanted: Collection[str] | None) -> Entries:
        """Parse and edit the lines of these keys, or of all. A word takes the output of its first line."""
        columns: list[Any] = [self.keys, self._words, self._fields, self._places]
        if wanted is not None:
            is_wanted = [key in wanted for key in self.keys]
            columns = [list(compress(column, is_wanted)) for column in columns]
        keys, words, fields, places = columns
        lines = map(self._all_lines.__getitem__, places)
        rests = list(map(str.lstrip, map(str.removeprefix, lines, fields), repeat(" \t")))
        phones = [rest.replace(" ", BETWEEN) for rest in rests]
        found = Entries(keys, [*words], [*words], [1.0] * len(keys), [self.index] * len(keys), phones)
        are_plain = _are_phones(rests)
        for at, rest in enumerate(rests):
            if words[at] != fields[at] or not (are_plain or _are_phones([rest])):
                line = self._all_lines[places[at]]
                text = " ".join(map(escape, line.split())) if self.editor.raw else line
                word, output, own, probability = entry_in(text, self.path, places[at] + 1)
                found.words[at], found.outputs[at], found.probabilities[at] = word, output, probability
                phones[at] = BETWEEN.join(own)
        found = self.editor.edited(found.with_first_heads())
        self.used = found.keys
        return found


def _are_phones(texts: list[str]) -> bool:
    """Tell whether each text is only plain phones, one space apart, after no output or probability."""
    whole, firsts = "\n".join(texts), "".join([text[:1] for text in texts])
    return firsts.isalpha() and "  " not in whole and is_plain(whole, b" \n")


def run(call: Call) -> None:
    """Edit the source dictionaries, merge them, and write the new one."""
    target, *names = call.operands
    folder, boundary = call.text("-e"), call.text("-b") or "#"

    def editor(script: str) -> DictionaryEditor:
        return DictionaryEditor(renamed(script, folder), boundary, names)

    overall = editor(call.text("-g") or "global.ded")
    if call.has("-g") and not overall.exists:
        warn(f"{overall.script}: there is no such script, so as in HTK nothing is edited.")
    sources = [_Source(call, index, editor(f"{name}.ded")) for index, name in enumerate(names)]
    listed_words = _first_names(call.text("-w")) if call.has("-w") else None
    known = _first_names(call.text("-p"))

    merged = _merged(listed_words, sources, call.has("-m"))
    edited = overall.edited(merged)
    entries = _distinct(edited)
    asked = list(chain(*(source.keys for source in sources))) if listed_words is None else listed_words
    missing = [] if asked == merged.keys else sorted({*asked}.difference(merged.keys), key=as_bytes)
    wanted = {*asked} if call.has("-l") or call.traces else set()

    if missing:
        warn(f"no dictionary has {listed(missing)}.")
    outputs = {} if call.has("-o") else {target: _text(call, entries, names)}
    if listing := call.text("-n"):
        new = _new_names(known, dict.fromkeys(all_phones(entries.phones)))
        outputs[listing] = "".join(f"{phone}\n" for phone in escaped(list(new)))
    if log := call.text("-l"):
        phones = Counter[str]()
        for name, uses in Counter(all_phones(entries.phones)).items():
            phones[split_contexts(name)[1]] += uses
        absent = [one.script for one in (overall, *(source.editor for source in sources)) if not one.exists]
        report = [f"WARNING: no script file {script}" for script in absent]
        report += ["Missing Words", "-------------", *missing] if missing else []
        # HTK reads no further than the last word that is wanted.
        last = max(map(as_bytes, wanted), default=b"")
        usage = [
            (source.path.name, [key for key in source.keys if as_bytes(key) <= last], source.used)
            for source in sources
        ]
        report += _USAGE_HEADING
        report += [_usage(name, len({*read}), len(read), used) for name, read, used in usage]
        report.append(_usage(Path(target).name, len({*merged.keys}), len(edited.keys), entries.keys))
        report += ["", f"{len(wanted)} words required, {len(missing)} missing", ""]
        report += _phone_counts("Def", known, phones) + _phone_counts(
            "New", [p for p in phones if p not in known], phones
        )
        outputs[log] = "\n".join([*report, "", f"Dictionary {target} created", ""])
    write_texts(outputs, call.settings.get("NONUMESCAPES"))
    call.trace(f"Dictionary {target} created - {len(wanted)} words processed, {len(missing)} missing")


def _first_names(name: str | None) -> list[str]:
    return [first_name(line) for _, line in numbered_lines(Path(name))] if name else []


def _new_names(known: list[str], used: Iterable[str]) -> Iterator[str]:
    """As in HTK, a phone that has stood between contexts is not listed again on its own."""
    yield from known
    seen = set(known)
    for name in used:
        if name not in seen:
            yield name
        seen.add(split_contexts(name)[1])


def _merged(words: list[str] | None, sources: list[_Source], from_all: bool) -> Entries:
    """Gather these words, or all, sorted. Each has the output of the first dictionary that spells it."""
    wanted = None if words is None else set(words)
    merged = sources[0].entries(wanted)
    for source in sources[1:]:
        lacking = (
            wanted if from_all else set(source.keys if wanted is None else wanted).difference(merged.keys)
        )
        merged = Entries._make(map(add, merged, source.entries(lacking))).with_first_heads()
    # HTK sorts by bytes. As a rule the words are sorted already.
    keys: list[Any] = merged.keys if "".join(merged.keys).isascii() else list(map(as_bytes, merged.keys))
    return merged if keys == sorted(keys) else merged.at(sorted(range(len(keys)), key=keys.__getitem__))


def _distinct(entries: Entries) -> Entries:
    """Keep the first of a word's equal pronunciations. A word's pronunciations stand together."""
    keys, phones, kept = entries.keys, entries.phones, [True] * len(entries.keys)
    seen: set[tuple[str, str]] = set()
    for at in compress(count(1), map(eq, keys, keys[1:])):
        seen.add((keys[at], phones[at - 1]))
        kept[at] = (keys[at], phones[at]) not in seen
    return entries.where(kept)


def _text(call: Call, entries: Entries, sources: list[str]) -> str:
    columns: list[Iterable[str]] = [map(str.ljust, escaped(entries.words), repeat(15))]
    if call.has("-i"):
        outputs = zip(entries.outputs, escaped(entries.outputs), strict=True)
        columns.append(f"[{spelled if output else ''}]".ljust(15) for output, spelled in outputs)
    if call.has("-j"):
        columns.append(f"{probability:8.6f}" for probability in entries.probabilities)
    phones = entries.phones
    if not is_plain("".join(phones), BETWEEN.encode()):
        phones = [BETWEEN.join(escaped(phones_in(own))) for own in phones]
    starts = map(" ".join, zip(*columns, strict=True)) if columns[1:] else columns[0]
    ends = [f"   [{name}]\n" if call.has("-t") else "\n" for name in sources]
    lines = zip(starts, phones, entries.sources, strict=True)
    text = "".join([f"{start} {own}{ends[at]}" if own else start + ends[at] for start, own, at in lines])
    return text.replace(BETWEEN, " ")


def _usage(name: str, words: int, pronunciations: int, used: list[str]) -> str:
    """Make a dictionary's row in the log. used: the key of each pronunciation that was taken."""
    return f"{name:>12.12} {words:9} {len({*used}):10} {pronunciations:10} {len(used):10}"


def _phone_counts(kind: str, phones: list[str], counts: Counter[str]) -> list[str]:
    rows = [f"{number:3}. {phone:<5} : {counts[phone]:5}" for number, phone in enumerate(phones, start=1)]
    return [f"{kind} Phone Usage Counts", "-" * 21, *rows] if rows else []


TOOL = Tool(
    "HDMan",
    "target dictionaries...",
    (
        Flag("-w", "LIST", "keep only these words"),
        Flag("-m", "", "take pronunciations from all dictionaries, not only the first that has the word"),
        Flag("-g", "SCRIPT", "edit the result by this script (global.ded); DICTIONARY.ded edits one source"),
        Flag("-e", "FOLDER", "look for the scripts here"),
        Flag("-b", "PHONE", "the word boundary, which takes and gives no context (#)"),
        Flag("-a", "SIGNS", "those that begin a comment (#)"),
        Flag("-h", "N N", "skip so many lines of the dictionary with this number"),
        Flag("-i", "", "write the output symbols"),
        Flag("-j", "", "write the probabilities"),
        Flag("-t", "", "write where each pronunciation came from"),
        Flag("-o", "", "write no dictionary"),
        Flag("-n", "FILE", "write the list of phones"),
        Flag("-p", "FILE", "the phones that the log is to expect"),
        Flag("-l", "FILE", "write a log"),
    ),
    run,
    {"command summary": "-Q"},
)
