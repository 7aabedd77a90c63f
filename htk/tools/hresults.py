"""HResults: compares recognised labels with the references."""

from collections import Counter, defaultdict
from pathlib import Path

from ...base.errors import AvfuseError
from ...hmm.model.triphones import split_contexts
from ...scoring.alignment import HTK_COSTS, NIST_COSTS, Counts, Pair, align
from ..common.command import Call, Flag, Tool
from ..common.output import listed, show, warn
from ..common.result_tables import NARROW, WIDE, NistTables, PlainTables, Tally, alignment, confusion_matrix
from ..common.transcriptions import LabelFinder, LabelReader, level_of
from ..formats.labels import Label, Transcription, alternatives, masked
from ..formats.model_lists import read_model_list
from ..formats.scripts import renamed
from ..formats.strings import place_of

# The flags that a configuration can give instead.
_SETTINGS = {
    "IGNORECASE": "-c",
    "STRIPCONTEXT": "-s",
    "NISTSCORE": "-n",
    "PHRASELABEL": "-a",
    "PHONELABEL": "-b",
    "SPEAKERMASK": "-k",
}


def run(call: Call) -> None:
    """Align each utterance's recognised labels with its reference, and print the results."""
    for name, flag in _SETTINGS.items():
        if value := call.settings.get(name):
            call.given.setdefault(flag, [[] if value is True else [value]])
    scoring = _Scoring(call)
    most = call.number("-m", float("inf"), least=1)
    lines: list[str] = []
    for name, hypothesis in LabelReader(call, call.text("-g") or "HTK").each(call.operands[1:]):
        lines += scoring.add(name, hypothesis)
        if scoring.overall.sentences >= most:
            lines += ["", f"** HResults terminated after {most:.0f} files **", ""]
            break
    else:
        scoring.warn_of_missing()
    if scoring.empty:
        warn(f"not scored, as in HTK, since the hypothesis is empty: {', '.join(scoring.empty)}.")
    if not scoring.overall.sentences:
        raise AvfuseError(
            f"{call.operands[1]}: there is no hypothesis to score.\nCheck the recogniser's output."
        )
    show("".join(line + "\n" for line in scoring.report(lines)))


class _Scoring:
    def __init__(self, call: Call) -> None:
        self.call, self.finder = call, LabelFinder(call)
        names = (call.text("-a") or "SENT", call.text("-b") or "WORD")
        self.width = WIDE if call.has("-k") and not call.has("-h") else NARROW
        self.tables = NistTables() if call.has("-h") else PlainTables(names, self.width)
        self.labels = list(read_model_list(Path(call.operands[0]))) if call.has("-p") else []
        self.overall = Tally()
        self.speakers: dict[str, Tally] = defaultdict(Tally)
        self.pairs: Counter[Pair] = Counter()
        self.empty: list[str] = []
        self.unmatched = 0
        self._seen: set[str] = set()

    def add(self, name: str, hypothesis: Transcription) -> list[str]:
        """Score one utterance, and return what -f and -t print for it."""
        call = self.call
        self._seen.add(renamed(name, "", ""))
        if not hypothesis.labels:
            self.empty.append(name)
            return []
        reference = self.finder.find(name)
        said, costs = (
            self._words(reference, reference.labels, "REFLEVEL"),
            NIST_COSTS if call.has("-n") else HTK_COSTS,
        )
        tried = alternatives(hypothesis.labels)[: int(call.number("-d", 1, least=1))]
        alignments = (align(said, self._words(hypothesis, labels, "TESTLEVEL"), costs) for labels in tried)
        pairs = min(alignments, key=lambda pairs: Counts.of(pairs).errors)
        counts = Counts.of(pairs)
        self.overall.add(counts)
        self.pairs.update(pairs)
        if mask := call.text("-k"):
            if (speaker := masked(mask, name)) is None:
                self.unmatched += 1
            else:
                self.speakers[speaker].add(counts)
        lines = self.tables.file(renamed(name, ""), counts) if call.has("-f") else []
        if call.has("-t") and counts.hits < len(pairs):
            lines += alignment(self.finder.name_for(name), name, pairs)
        return lines

    def _words(self, transcription: Transcription, labels: list[Label], level: str) -> list[str]:
        call, words = self.call, []
        for label in level_of(labels, chosen) if (chosen := call.settings.get(level)) else labels:
            word = split_contexts(label.name)[1] if call.has("-s") else label.name
            # HTK applies the last -e first, and each to the result of the one before.
            for new, old in reversed(call.given.get("-e", [])):
                word = new if word == old else word
            if word == (call.text("-z") or "???"):
                continue
            words.append(word.upper() if call.has("-c") else word)
            if self.labels and words[-1] not in self.labels:
                raise AvfuseError(
                    f'{place_of(label.name, *transcription[1:])}: "{words[-1]}" is not in the label list.\n'
                    f"For -p, add it to {call.operands[0]}."
                )
        return words

    def warn_of_missing(self) -> None:
        names = (renamed(pattern, "", "") for mlf in self.finder.mlfs for pattern, _ in mlf.entries)
        if missing := [name for name in names if name not in self._seen and not set(name) & set("*?%")]:
            shown = ", ".join(missing) if self.call.number("-T", 0) else listed(missing)
            warn(f"not scored, as in HTK, since there is a reference but no hypothesis: {shown}.")

    def report(self, by_file: list[str]) -> list[str]:
        call, tables = self.call, self.tables
        reference, files = call.text("-I") or call.text("-L") or "", call.operands[1:]
        if call.has("-f"):
            lines = tables.file_header(reference, files[:1]) + by_file
        else:
            lines = by_file + tables.header(reference, files)
        if call.has("-k"):
            lines += tables.speakers(dict(sorted(self.speakers.items())))
        lines += tables.overall(self.overall, after_speakers=call.has("-k"))
        if call.has("-p"):
            lines += confusion_matrix(self.labels, self.pairs, self.overall.counts.words, self.width)
        lines += tables.footer()
        if self.unmatched:
            lines += ["", f"** Speaker Pattern '{call.text('-k')}' Failed {self.unmatched} Times **", ""]
        return lines


TOOL = Tool(
    "HResults",
    "list hypotheses...",
    (
        Flag("-e", "NEW OLD", "count OLD as NEW; with ??? for NEW, ignore it"),
        Flag("-z", "LABEL", "the label to ignore, in place of ???"),
        Flag("-c", "", "ignore case"),
        Flag("-s", "", "strip the contexts from left-centre+right"),
        Flag("-n", "", "align with NIST's costs"),
        Flag("-f", "", "print each file's figures"),
        Flag("-t", "", "print each alignment that has an error"),
        Flag("-p", "", "print the confusion matrix"),
        Flag("-k", "MASK", "print figures by speaker, named by the % signs of the mask"),
        Flag("-h", "", "print in NIST's style"),
        Flag("-d", "N", "score the best of the first N alternatives (1)"),
        Flag("-g", "FORMAT", "format of the hypotheses: HTK or TIMIT"),
        Flag("-m", "N", "score only the first N files"),
        Flag("-a", "TEXT", "name of the sentence line (SENT)"),
        Flag("-b", "TEXT", "name of the word line (WORD)"),
    ),
    run,
    {"word spotting": "-w -u"},
)
