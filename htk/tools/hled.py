"""HLEd: edits label files by a script."""

from pathlib import Path

from ...hmm.model.parameters import distinct
from ...hmm.model.triphones import split_contexts
from ..common.command import Call, Flag, Tool
from ..common.output import check_folder, show, write_texts
from ..common.transcriptions import LabelFinder, LabelWriter, check_labels
from ..editing.labels import LabelEditor
from ..formats.dictionary import read_dictionary
from ..formats.labels import Label, Labels, alternatives
from ..formats.strings import escape


def run(call: Call) -> None:
    """Apply the script to each utterance's labels, and write them."""
    dictionary, listing = call.text("-d"), call.text("-n")
    lexicon = read_dictionary(Path(dictionary)) if dictionary else None
    editor = LabelEditor(Path(call.operands[0]), lexicon, call.number("-g", 50_000, least=0))
    writer = LabelWriter(call, call.text("-X") or "lab", quote_numbers=False)
    check_folder(Path(listing or ".").parent)

    # The outputs may replace the inputs, so all are edited before any is written.
    edited = []
    for name, found in LabelFinder(call).operands(call.operands[1:]):
        call.trace(f"Editing file: {name}")
        editor.check = lambda labels, found=found: check_labels(
            [found._replace(labels=labels)], lexicon or (), f"the dictionary {dictionary}"
        )
        lists = alternatives(found.labels)
        if call.has("-m"):
            lists = [[label._replace(name=split_contexts(label.name)[1]) for label in some] for some in lists]
        lists = [_in_columns(some, not call.has("-b")) for labels in lists for some in editor.edited(labels)]
        edited.append((name, Labels.of(lists)))
    for name, labels in edited:
        writer.add(name, labels)
    writer.finish()

    if listing:
        names = distinct(
            label.name for _, labels in edited for some in alternatives(labels) for label in some
        )
        text = "".join(escape(name) + "\n" for name in names)
        write_texts({listing: text}, call.settings.get("NONUMESCAPES"))
    if editor.found:
        show("Find Totals:\n" + "".join(f"{count:5}  {name}\n" for name, count in editor.found.items()))


def _in_columns(labels: list[Label], timed: bool) -> list[Label]:
    """As in HTK, all labels of a level have a score if any has one that is not 0."""
    if all(
        label.score is None and not label.auxiliary and (timed or label.start is None) for label in labels
    ):
        return labels
    rows = [[(label.name, label.score), *label.auxiliary] for label in labels]
    scored = {level for row in rows for level, (_, score) in enumerate(row) if score}
    rows = [
        [(name, (score or 0.0) if at in scored else None) for at, (name, score) in enumerate(row)]
        for row in rows
    ]
    return [
        Label(row[0][0], *((label.start, label.end) if timed else (None, None)), row[0][1], tuple(row[1:]))
        for label, row in zip(labels, rows, strict=True)
    ]


TOOL = Tool(
    "HLEd",
    "script labels...",
    (
        Flag("-d", "DICTIONARY", "the pronunciations for EX"),
        Flag("-i", "MLF", "write all labels to this file"),
        Flag("-l", "FOLDER", "folder of the label files; '*' with -i"),
        Flag("-n", "FILE", "write the list of all labels"),
        Flag("-b", "", "leave out the times"),
        Flag("-m", "", "strip the contexts on loading"),
        Flag("-g", "F", "shortest gap that FG fills (50000)"),
        Flag("-P", "FORMAT", "format of the output: HTK"),
    ),
    run,
    {"command summary": "-Q"},
)
