"""HDMan: merges and edits dictionaries."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ...hmm.model.triphones import split_contexts
from ..formats.dictionary import entry_in
from ..formats.scripts import renamed
from ..formats.strings import as_bytes, escape, first_name, numbered_lines
from .command import Call, Flag, Tool
from .dictionary_editing import DictionaryEditor, Entry, Form
from .output import as_written, listed, warn, write_files


class _Tally:
    """Of one dictionary: the words and pronunciations that it has, and those that were used."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.words = self.words_used = self.forms = self.forms_used = 0


class _Source:
    """A dictionary's lines by their word. Only those that are wanted are parsed, as most usually are not."""

    def __init__(self, call: Call, index: int, editor: DictionaryEditor) -> None:
        self.index, self.editor, self.path = index, editor, Path(call.operands[1 + index])
        skipped = max(
            (int(float(lines)) for lines, to in call.given.get("-h", []) if float(to) == index + 1), default=0
        )
        comments = tuple(call.text("-a") or "#")
        self.lines: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, line in numbered_lines(self.path):
            if number > skipped and not line.startswith(comments):
                word = line.split(None, 1)[0] if editor.raw else first_name(line)
                self.lines[editor.renamed(word)].append((number, line))
        if not self.lines:
            warn(f"{self.path}: the dictionary has no words.")
        self.tally = _Tally(self.path.name)

    def count(self, last: bytes) -> _Tally:
        """HTK reads no further than the last word that is wanted."""
        read = [lines for word, lines in self.lines.items() if as_bytes(word) <= last]
        self.tally.words, self.tally.forms = len(read), sum(map(len, read))
        return self.tally

    def entry(self, word: str) -> Entry:
        parsed = [
            entry_in(" ".join(map(escape, line.split())) if self.editor.raw else line, self.path, number)
            for number, line in self.lines[word]
        ]
        forms = [Form(list(form.models), math.exp(form.weight), self.index) for _, form in parsed]
        return self.editor.edited(Entry(parsed[0][0], parsed[0][1].output, forms))


def run(call: Call) -> None:
    target, *names = call.operands
    folder, boundary = call.text("-e"), call.text("-b") or "#"

    def editor(script: str) -> DictionaryEditor:
        return DictionaryEditor(renamed(script, folder), boundary, names)

    overall = editor(call.text("-g") or "global.ded")
    if call.has("-g") and not overall.exists:
        warn(f"{overall.script}: there is no such script, so as in HTK nothing is edited.")
    sources = [_Source(call, index, editor(f"{name}.ded")) for index, name in enumerate(names)]
    wanted = set(_first_names(call.text("-w"))) if call.has("-w") else {w for s in sources for w in s.lines}
    known = _first_names(call.text("-p"))

    tally, missing = _Tally(Path(target).name), []
    lines: list[str] = []
    phones: Counter[str] = Counter()
    for word in sorted(wanted, key=as_bytes):
        if entry := _merged(word, sources, call.has("-m")):
            entry = overall.edited(entry)
            spellings = [form.phones for form in entry.forms]
            forms = [form for at, form in enumerate(entry.forms) if spellings.index(form.phones) == at]
            tally.words, tally.words_used = tally.words + 1, tally.words_used + bool(forms)
            tally.forms, tally.forms_used = tally.forms + len(entry.forms), tally.forms_used + len(forms)
            lines += _lines(call, entry._replace(forms=forms), names)
            for form in forms:
                phones.update(form.phones)
        else:
            missing.append(word)

    if missing:
        warn(f"no dictionary has {listed(missing)}.")
    outputs = {} if call.has("-o") else {target: "".join(lines)}
    if listing := call.text("-n"):
        outputs[listing] = "".join(f"{escape(phone)}\n" for phone in _new_names(known, phones))
    if log := call.text("-l"):
        by_name, phones = phones, Counter()
        for name, count in by_name.items():
            phones[split_contexts(name)[1]] += count
        absent = [one.script for one in (overall, *(source.editor for source in sources)) if not one.exists]
        report = [f"WARNING: no script file {script}" for script in absent]
        report += ["Missing Words", "-------------", *missing] if missing else []
        report += _usage(
            [*(source.count(max(map(as_bytes, wanted), default=b"")) for source in sources), tally]
        )
        report += ["", f"{len(wanted)} words required, {len(missing)} missing", ""]
        report += _phone_counts("Def", known, phones) + _phone_counts(
            "New", [p for p in phones if p not in known], phones
        )
        outputs[log] = "\n".join([*report, "", f"Dictionary {target} created", ""])
    write_files(
        {Path(name): as_written(text, call.settings.get("NONUMESCAPES")) for name, text in outputs.items()}
    )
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
        seen |= {name, split_contexts(name)[1]}


def _merged(word: str, sources: list[_Source], from_all: bool) -> Entry | None:
    merged = None
    for source in sources:
        if word in source.lines and (entry := source.entry(word)).forms:
            source.tally.words_used += 1
            source.tally.forms_used += len(entry.forms)
            merged = merged._replace(forms=merged.forms + entry.forms) if merged else entry
            if not from_all:
                break
    return merged


_escape_phone = cache(escape)


def _lines(call: Call, entry: Entry, sources: list[str]) -> Iterator[str]:
    start = f"{escape(entry.word):<15}"
    if call.has("-i"):
        start += f" {'[' + (entry.output and escape(entry.output)) + ']':<15}"
    for phones, probability, source in entry.forms:
        fields = [start, *[f"{probability:8.6f}"] * call.has("-j"), *map(_escape_phone, phones)]
        yield " ".join(fields) + (f"   [{sources[source]}]\n" if call.has("-t") else "\n")


def _usage(tallies: list[_Tally]) -> list[str]:
    heading = [
        "",
        "Dictionary Usage Statistics",
        "-" * 27,
        "  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed",
    ]
    return heading + [
        f"{t.name:>12.12} {t.words:9} {t.words_used:10} {t.forms:10} {t.forms_used:10}" for t in tallies
    ]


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
