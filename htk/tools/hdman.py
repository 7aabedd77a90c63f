"""HDMan: merges and edits dictionaries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path

from ...hmm.model.triphones import split_contexts
from ..common.command import Call, Flag, Tool
from ..common.output import listed, warn, write_texts
from ..editing.dictionaries import DictionaryEditor, Entries
from ..formats.dictionary import entry_in
from ..formats.scripts import renamed
from ..formats.strings import as_bytes, escape, escaped, first_name, numbered_lines

# So many words are edited together, which spares most of the time for each.
WORDS_AT_ONCE = 2000


class _Tally:
    """Of one dictionary: the words and pronunciations that it has, and those that were used."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.words = self.words_used = self.forms = self.forms_used = 0

    def use(self, entries: Entries) -> None:
        self.words_used += len({key for key, _, _ in entries.forms})
        self.forms_used += len(entries.forms)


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
                self.lines[editor.renamed(word) if editor.renames else word].append((number, line))
        if not self.lines:
            warn(f"{self.path}: the dictionary has no words.")
        self.tally = _Tally(self.path.name)

    def count(self, last: bytes) -> _Tally:
        """HTK reads no further than the last word that is wanted."""
        read = [lines for word, lines in self.lines.items() if as_bytes(word) <= last]
        self.tally.words, self.tally.forms = len(read), sum(map(len, read))
        return self.tally

    def entries(self, words: Iterable[str]) -> Entries:
        """Of those that it has. A word takes the output of its first line."""
        found = Entries({}, [], [])
        for key in words:
            for number, line in self.lines.get(key, ()):
                text = " ".join(map(escape, line.split())) if self.editor.raw else line
                word, output, phones, probability = entry_in(text, self.path, number)
                found.heads.setdefault(key, (word, output))
                found.forms.append((key, probability, self.index))
                found.phones.append(phones)
        return self.editor.edited(found)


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
    listed_words = [_first_names(call.text("-w"))] if call.has("-w") else [source.lines for source in sources]
    # In the files' order, which as a rule is sorted already.
    wanted = sorted(dict.fromkeys(chain(*listed_words)), key=as_bytes)
    known = _first_names(call.text("-p"))

    tally, missing = _Tally(Path(target).name), []
    lines: list[str] = []
    phones: Counter[str] = Counter()
    for at in range(0, len(wanted), WORDS_AT_ONCE):
        merged = _merged(words := wanted[at : at + WORDS_AT_ONCE], sources, call.has("-m"))
        missing += [word for word in words if word not in merged.heads]
        edited = overall.edited(merged)
        entries = _distinct(edited)
        tally.words, tally.forms = tally.words + len(merged.heads), tally.forms + len(edited.forms)
        tally.use(entries)
        used = Counter(chain.from_iterable(entries.phones))
        lines.append(_text(call, entries, list(used), names))
        phones.update(used)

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
            [*(source.count(as_bytes(wanted[-1]) if wanted else b"") for source in sources), tally]
        )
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
        seen |= {name, split_contexts(name)[1]}


def _merged(words: list[str], sources: list[_Source], from_all: bool) -> Entries:
    """In the words' order. Each has the output of the first dictionary that has pronunciations for it."""
    merged, places = Entries({}, [], []), {word: at for at, word in enumerate(words)}
    for source in sources:
        found = source.entries(words if from_all else (word for word in words if word not in merged.heads))
        source.tally.use(found)
        heads = {key: found.heads[key] for key, _, _ in found.forms} | merged.heads
        merged = Entries(heads, merged.forms + found.forms, merged.phones + found.phones)
    order = sorted(range(len(merged.forms)), key=[places[key] for key, _, _ in merged.forms].__getitem__)
    return Entries(merged.heads, [merged.forms[at] for at in order], [merged.phones[at] for at in order])


def _distinct(entries: Entries) -> Entries:
    """Of a word's equal pronunciations, the first."""
    spelled = zip(map(itemgetter(0), entries.forms), map(tuple, entries.phones), strict=True)
    first: dict[object, int] = {}
    return entries.where([first.setdefault(form, at) == at for at, form in enumerate(spelled)])


def _text(call: Call, entries: Entries, used: list[str], sources: list[str]) -> str:
    """used: the entries' distinct phones."""
    heads, forms, phones = entries
    words, outputs = ([heads[key][side] for key, _, _ in forms] for side in (0, 1))
    columns = [[word.ljust(15) for word in escaped(words)]]
    if call.has("-i"):
        columns.append(
            [
                f"[{spelled if output else ''}]".ljust(15)
                for output, spelled in zip(outputs, escaped(outputs), strict=True)
            ]
        )
    if call.has("-j"):
        columns.append([f"{probability:8.6f}" for _, probability, _ in forms])
    phones = phones if escaped(used) == used else list(map(escaped, phones))
    starts = map(" ".join, zip(*columns, strict=True))
    ends = [f"   [{name}]\n" if call.has("-t") else "\n" for name in sources]
    return "".join(
        " ".join([start, *own]) + ends[source]
        for start, own, (_, _, source) in zip(starts, phones, forms, strict=True)
    )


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
