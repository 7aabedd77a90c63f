"""The model files of a command line (-H, -d), loaded together and written back each under its own name."""

from pathlib import Path

import numpy as np

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.parameters import Hmm, ModelSet, Parameter, distinct
from ..formats.macros import Definitions, Macro, uses_within
from ..formats.model_lists import read_model_list
from ..formats.model_order import htk_ranks, in_htk_order
from ..formats.model_reader import read_definitions
from ..formats.model_scanner import holds_transforms
from ..formats.model_writer import format_macros
from ..formats.scripts import renamed
from ..formats.strings import place_of
from .command import Call, Flag
from .output import check_folder, listed, warn

BINARY_FLAG = Flag("-B", "", "write models in binary")
FOLDER_FLAGS = (
    Flag("-d", "FOLDER", "look here for the models that no -H file defines"),
    Flag("-x", "EXTENSION", "extension of those files"),
)
OUTPUT_FLAGS = (Flag("-o", "EXTENSION", "extension of those files when written (KEEPDISTINCT)"), BINARY_FLAG)
TRANSFORM_FLAGS = (
    Flag("-h", "MASK", "a file's speaker is what the mask's % signs match"),
    Flag("-J", "FOLDER [EXTENSION]", "look here for input transforms, classes and trees"),
    Flag("-E", "FOLDER [EXTENSION]", "estimate on top of these parent transforms"),
    Flag("-K", "FOLDER [EXTENSION]", "write the speakers' transforms here"),
)
# Where HTK puts models and macros when no -H file is there to take them.
ORPHANS = "newMacros"


class ModelFiles:
    """The macros of a command's model files, which remember the file that each came from."""

    def __init__(self, call: Call, *, prototype: bool = False) -> None:
        self.call = call
        self.definitions = Definitions(is_prototype=prototype)
        call.settings.check(["HMMSETKIND"])
        given = distinct(call.paths("-H"))
        self.transform_files = [path for path in given if holds_transforms(path)]
        self.files = [path for path in given if path not in self.transform_files]
        for path in self.files:
            read_definitions(path, self.definitions)

    def load_list(self, path: Path) -> ModelSet:
        """Make the model set that a model list names. Models that no -H file has are read from -d."""
        names = read_model_list(path)
        if self.call.tool == "HHEd" and self.call.has("-z"):
            names = {name: name for name in names.values()}
        defined = self.definitions.of_type("h")
        for name in distinct(names.values()):
            if name not in defined:
                extension = self.call.text("-x")
                file = Path(self.call.text("-d") or ".") / (f"{name}.{extension}" if extension else name)
                if not file.is_file():
                    raise AvfuseError(
                        f'{place_of(name, path)}: the model "{name}" is undefined: no -H file has it, '
                        f"and there is no file {file}.\n"
                        f"{did_you_mean(name, defined)}Load its file with -H, or with -d and -x."
                    )
                defined[name] = self._load_own_file(file, name)
        return self._model_set({logical: defined[names[logical]] for logical in in_htk_order(names)})

    def load_one(self, operand: str) -> ModelSet:
        """Load the one model that a -H file defines under the operand's base name, or else the operand's
        file.
        """
        name = renamed(operand, "", "")
        hmm = self.definitions.of_type("h").get(name) or self._load_own_file(Path(operand), name)
        return self._model_set({name: hmm})

    def rename(self, hmm: Hmm, name: str) -> None:
        """Give a model and its macro another name."""
        self.definitions.add(self.definitions.macros.pop(("h", hmm.name))._replace(name=name))

    def _load_own_file(self, path: Path, name: str) -> Hmm:
        hmms = read_definitions(path, self.definitions, name)
        if len(hmms) != 1:
            raise AvfuseError(
                f'{path}: it should define "{name}", but holds {len(hmms)} models.\nLoad it with -H.'
            )
        self.rename(hmms[0], name)
        return hmms[0]

    def _model_set(self, models: dict[str, Hmm]) -> ModelSet:
        if self.definitions.kind is None:
            file = next(iter(self.definitions.macros.values())).file
            raise AvfuseError(
                f"{file}: no parameter kind is given.\nAdd one, such as <USER>, after <VECSIZE>."
            )
        has_transform = self.definitions.parent or self.definitions.input_transform
        if has_transform and self.call.tool in ("HCompV", "HInit", "HRest"):
            raise self.call.misuse(
                "the models have a semi-tied or input transform", "Train them with HERest."
            )
        found = ModelSet(self.definitions.widths, models, self.definitions.floors())
        for state in found.states() if len(found.widths) > 1 else ():
            state.exponents = state.exponents or Parameter(np.ones(len(found.widths)))
        return found

    def folder(self) -> Path:
        """Give the output folder of -M, after checking that it exists."""
        check_folder(folder := Path(self.call.text("-M") or "."))
        return folder

    def contents(
        self, models: ModelSet, *, only: Path | None = None, distinct_files: bool = False
    ) -> dict[Path, bytes]:
        """Give the bytes of each model file to write, by its path.

        only: one file for everything. distinct_files: a model that came from a file of its own keeps one.
        """
        macros = self._macros_to_write(models)
        targets = {self._target(only): macros} if only else self._spread(macros, distinct_files)
        names = {macro.part: macro.name for macro in macros}
        binary = self.call.has("-B") or self.call.settings.get("SAVEBINARY", False)
        return {
            path: format_macros(
                self.definitions, some, names, binary=binary, order=self.call.settings.byte_order
            )
            for path, some in targets.items()
        }

    def _macros_to_write(self, models: ModelSet) -> list[Macro]:
        kept = set(models.hmms())
        macros = self.definitions.macros.values()
        if unlisted := [macro.name for macro in macros if macro.letter == "h" and macro.part not in kept]:
            warn(f"the output leaves out the models that the command does not list: {listed(unlisted)}.")
        written = (macro for macro in macros if macro.letter != "h" or macro.part in kept)
        ranks = htk_ranks([macro.name for macro in macros])
        return sorted(written, key=lambda macro: ranks[macro.name])

    def _spread(self, macros: list[Macro], distinct_files: bool) -> dict[Path, list[Macro]]:
        """A macro stays in its file, and a new one joins the other macros; none follows its first use."""
        distinct_files = distinct_files or self.call.settings.get("KEEPDISTINCT", False)
        files = self.files or [Path(self.call.settings.get("ORPHANMACFILE", ORPHANS))]
        apart = [m for m in macros if distinct_files and m.letter == "h" and m.file not in self.files]
        shared = {m.file for m in macros if m.letter != "h" and not m.name.startswith("varFloor")}
        with_macros = next((file for file in files if file in shared), files[-1])
        rank = {
            m.part: files.index(m.file if m.file in files else files[-1] if m.letter == "h" else with_macros)
            for m in macros
        }
        for index in reversed(range(len(files) - 1)):
            for part in uses_within(part for part, at in rank.items() if at == index).keys() & rank.keys():
                rank[part] = min(rank[part], index)
        for macro in apart:
            del rank[macro.part]

        targets: dict[Path, list[Macro]] = {}
        for index, file in enumerate(files):
            if self._target(file) in targets:
                raise AvfuseError(
                    f"{file}: another -H file has the same name, and -M would write both to one.\nRename one."
                )
            if rank or self.files or any(macro.file is None for macro in apart):
                targets[self._target(file)] = [macro for macro in macros if rank.get(macro.part) == index]
        for macro in apart:
            extension = self.call.text("-o") if self.call.tool in ("HERest", "HHEd") else None
            path = self.folder() / (f"{macro.name}.{extension}" if extension else macro.name)
            targets.setdefault(path, []).append(macro)
        return targets

    def _target(self, file: Path) -> Path:
        return self.folder() / file.name if self.call.has("-M") else file
