"""HHEd: edits models by a script of two-letter commands."""

from collections.abc import Callable
from pathlib import Path

from ..formats.strings import excerpt
from .command import Call, Flag, Tool
from .edit_script import EditScript
from .editing import Editor
from .model_files import FOLDER_FLAGS, OUTPUT_FLAGS, ModelFiles
from .output import write_files


def run(call: Call) -> None:
    script, files = EditScript(Path(call.operands[0])), ModelFiles(call)
    editor = Editor(files, files.load_list(Path(call.operands[1])), script)
    commands: dict[str, Callable[[], object]] = {
        "AT": editor.add_transition,
        "CL": editor.clone,
        "CO": editor.compact,
        "MU": editor.mix_up,
        "RT": editor.remove_transition,
        "SW": editor.set_stream_weight,
        "TI": editor.tie,
        "TR": lambda: call.given.update({"-T": [[str(script.integer("the trace level", 0, 1 << 16))]]}),
        "UT": editor.untie,
    }
    while not script.at_end():
        name = script.word("a command")
        if name not in commands:
            script.fail(f"the command {excerpt(name)} is not supported", f"These are: {' '.join(commands)}.")
        call.trace(f"{script.place()}: {name}")
        commands[name]()
    only = call.text("-w")
    write_files({**editor.outputs, **files.contents(editor.models, only=Path(only) if only else None)})


TOOL = Tool(
    "HHEd",
    "script list",
    (Flag("-w", "MMF", "write everything to this one file"), *FOLDER_FLAGS, *OUTPUT_FLAGS),
    run,
    {"removing aliases": "-z", "command summary": "-Q"},
)
