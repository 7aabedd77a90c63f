"""A trained system in memory, and its reading from a model folder and writing to one."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..base.arrays import write_arrays
from ..base.errors import AvfuseError
from ..base.files import write_whole
from ..base.parts import Learned
from ..hmm.model.parameters import ModelSet
from ..hmm.model.tying import Tying
from ..hmm.search.graph import Lexicon, WordGraph
from ..htk.formats.dictionary import format_dictionary, read_dictionary
from ..htk.formats.models import read_mmf, write_mmf
from ..htk.formats.slf import format_slf, read_slf
from .folder import (
    DICTIONARY_FILE,
    LANGUAGE_FILE,
    MANIFEST_FILE,
    MODELS_FILE,
    NETWORK_FILE,
    TYING_FILE,
    Manifest,
    load_folder,
    scorer_file,
    stream_file,
    write_model_list,
)


class System(NamedTuple):
    """All that decides a recogniser's output: its settings, HMMs, pronunciations and word sequences.

    graph: None where a language model takes its place.
    learned: the arrays of its streams, scorers, tying, language model and fusion methods, by their files.
    """

    manifest: Manifest
    models: ModelSet
    lexicon: Lexicon
    graph: WordGraph | None
    learned: Mapping[str, Learned]

    @classmethod
    def load(cls, folder: Path) -> "System":
        """Read a model folder of any format, and check that its files belong together."""
        manifest, learned = load_folder(folder)
        models, lexicon = read_mmf(folder / MODELS_FILE), read_dictionary(folder / DICTIONARY_FILE)
        graph = None if LANGUAGE_FILE in learned else read_slf(folder / NETWORK_FILE)
        system = cls(manifest, models, lexicon, graph, learned)
        if what := system._mismatch():
            raise AvfuseError(f"{folder}: its files do not belong together: {what}.\nCopy the model again.")
        return system

    @property
    def tying(self) -> Tying | None:
        """The tying of its triphones, where the lexicon has phones and not the names of models."""
        return Tying.from_arrays(self.learned[TYING_FILE]) if TYING_FILE in self.learned else None

    def _mismatch(self) -> str | None:
        used = {name for ways in self.lexicon.values() for way in ways for name in way.models}
        if tying := self.tying:
            used = used - {*tying.phones} | {*tying.names}
        unspelled = {*self.graph.words()} - self.lexicon.keys() if self.graph else None
        if lacking := unspelled or used - self.models.models.keys():
            return f'"{min(lacking)}" has no model'
        streams = self.manifest.front_end.all_streams()
        if len(streams) != len(self.models.widths):
            return "the number of streams differs"
        for name, stream in streams.items():
            scorer = stream.scoring.choice
            for choice, file in (stream.choice, stream_file(name)), (scorer, scorer_file(scorer.name, name)):
                if choice.part.learns and file not in self.learned:
                    return f"{MANIFEST_FILE} does not list {file}"
        return None

    def save(self, folder: Path) -> None:
        """Write the system into an empty folder, in today's format."""
        write_mmf(folder / MODELS_FILE, self.models)
        write_whole(folder / DICTIONARY_FILE, format_dictionary(self.lexicon))
        write_model_list(folder, self.models.models)
        if self.graph:
            write_whole(folder / NETWORK_FILE, format_slf(self.graph))
        files = {Path(name).name: arrays for name, arrays in self.learned.items()}
        for name, arrays in files.items():
            write_arrays(folder / name, arrays)
        self.manifest.model_copy(update={"learned": tuple(sorted(files))}).save(folder)
