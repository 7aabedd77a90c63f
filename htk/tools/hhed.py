"""HHEd: edits models by a script of two-letter commands."""

from collections.abc import Callable
from pathlib import Path

from ...hmm.model.parameters import ModelSet
from ..common.command import Call, Flag, Tool
from ..common.model_files import FOLDER_FLAGS, OUTPUT_FLAGS, ModelFiles
from ..common.output import show, write_files
from ..editing.model_script import EditScript
from ..editing.models import Editor
from ..editing.reshaping import Reshaper
from ..editing.tying import Tying
from ..formats.strings import excerpt


def run(call: Call) -> None:
    """Apply the script's commands to the listed models, and write them."""
    script, files = EditScript(Path(call.operands[0])), ModelFiles(call)
    editor = Editor(files, files.load_list(Path(call.operands[1])), script)
    tying = Tying(editor)
    reshaper = Reshaper(tying)
    commands: dict[str, Callable[[], object]] = {
        "AT": editor.add_transition,
        "AU": tying.add_unseen,
        "CL": editor.clone,
        "CO": editor.compact,
        "FA": reshaper.floor_by_average,
        "FV": reshaper.load_floors,
        "HK": reshaper.set_sharing,
        "LS": tying.load_statistics,
        "LT": tying.load_trees,
        "MD": editor.mix_down,
        "MM": editor.make_macros,
        "MU": editor.mix_up,
        "NC": lambda: tying.cluster(by_count=True),
        "QS": tying.question,
        "RC": tying.regression_classes,
        "RN": reshaper.rename_set,
        "RO": tying.remove_outliers,
        "RT": editor.remove_transition,
        "SH": lambda: show(_summary(editor.models)),
        "SK": reshaper.set_kind,
        "SS": lambda: reshaper.split_streams(by_widths=False),
        "ST": tying.save_trees,
        "SU": lambda: reshaper.split_streams(by_widths=True),
        "SW": editor.set_stream_weight,
        "TB": tying.tree,
        "TC": lambda: tying.cluster(by_count=False),
        "TI": editor.tie,
        "TR": lambda: script.integer("the trace level", 0, 1 << 16),
        "UT": editor.untie,
    }
    name = ""
    while not script.at_end():
        name = script.word("a command")
        if name not in commands:
            script.fail(f"the command {excerpt(name)} is not supported", f"These are: {' '.join(commands)}.")
        call.trace(f"{script.place()}: {name}")
        commands[name]()
    tying.warn_of_idle_questions()
    only = Path(call.paths("-w")[-1]) if call.has("-w") else None
    # As in HTK, RC leaves the models as they are, and does not write them again.
    write_files(editor.outputs | ({} if name == "RC" else files.contents(editor.models, only=only)))


def _summary(models: ModelSet) -> str:
    return "".join(
        f"{name}: {hmm.name}, with the states {' '.join(state.name or '-' for state in hmm.states)}\n"
        for name, hmm in models.models.items()
    )


TOOL = Tool(
    "HHEd",
    "script list",
    (
        Flag("-w", "MMF", "write everything to this one file"),
        Flag("-z", "", "drop the list's logical names"),
        *FOLDER_FLAGS,
        *OUTPUT_FLAGS,
    ),
    run,
    {"command summary": "-Q"},
)
