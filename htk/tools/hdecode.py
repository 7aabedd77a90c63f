"""HDecode: recognises a large vocabulary under an n-gram model, with triphones across words."""

from collections.abc import Sequence
from pathlib import Path

from ...base.errors import AvfuseError
from ...hmm.kernels.tree_pass import Weighting
from ...hmm.model.state_table import StateTable
from ...hmm.search.rescoring import Scales, ScoredLattice
from ...hmm.search.tree_search import Trace, TreeSearch, usual_beam
from ..common.command import Call, Flag, Tool
from ..common.cores import by_shards
from ..common.data import StreamLoader
from ..common.model_files import FOLDER_FLAGS, TRANSFORM_FLAGS, ModelFiles
from ..common.output import listed, warn, write_texts
from ..common.speakers import Speakers
from ..common.transcriptions import LabelWriter
from ..decoding.lattices import (
    RESCORING_FLAGS,
    best_labels,
    boundary_words,
    language_model,
    scales_of,
    taken_apart,
)
from ..decoding.vocabulary import silence_of, tying_of, without_pauses
from ..formats.dictionary import read_dictionary
from ..formats.labels import Label
from ..formats.lattices import LATTICE_LETTERS, format_lattice
from ..formats.scripts import Source, renamed

USUAL_ACTIVE, MOST_ACTIVE = 10_000, 200_000
# The width of a lattice that serves only to find the best path.
NARROW = 1.0


def run(call: Call) -> None:
    """Recognise each data file, and write its labels and perhaps its lattice."""
    if not call.text("-w"):
        raise call.misuse(
            "no language model is given, and rescoring lattices is not supported",
            "Give an ARPA file with -w. HVite -w recognises within each utterance's lattice.",
        )
    writer = LabelWriter(call, call.text("-y") or "rec", quote_numbers=False)
    for results in by_shards(_Decoder(call).decode, call.sources(2), 4):
        for name, labels in results:
            writer.add(name, labels)
    writer.finish()


class _Decoder:
    def __init__(self, call: Call) -> None:
        self.call, self.scales, self.ends = call, scales_of(call), boundary_words(call)
        self.letters = call.letters("-q", "tvalr", LATTICE_LETTERS)
        if not (self.scales.acoustic and self.scales.language):
            raise call.misuse("a scale is 0", "Give -a and -s above 0.")
        # The search does not scale the acoustic scores, so all else is divided by their scale.
        self.relative = relative = Scales(*(value / self.scales.acoustic for value in self.scales))
        beam = call.number("-t", 0, least=0) / self.scales.acoustic
        self.weighting = Weighting(
            relative.language,
            relative.penalty,
            beam or usual_beam(relative.language, relative.penalty),
            min(int(call.number("-u", 0, least=0)) or USUAL_ACTIVE, MOST_ACTIVE),
        )
        files = ModelFiles(call)
        table = StateTable(files.load_list(Path(call.operands[1])))
        self.loader, self.exponents = StreamLoader(call.settings, files.definitions), table.stored_exponents()
        self.speakers = Speakers(call, table, files, applies=call.has("-m"))
        self.lexicon = read_dictionary(dictionary := Path(call.operands[0]))
        silence = silence_of(self.lexicon, self.ends, table, dictionary)
        model = language_model(call, call.paths("-w")[-1])
        if not (words := {word: self.lexicon[word] for word in model.words() if word in self.lexicon}):
            raise AvfuseError(
                f"{call.text('-w')}: none of its words is in the dictionary {dictionary}.\nSpell them alike."
            )
        if unused := [word for word in self.lexicon if word not in words and word not in self.ends]:
            warn(f"never recognised, as the language model lacks them: {listed(unused)}.")
        # The search applies the language model's scale to the pronunciations too.
        factor = relative.pronunciation / relative.language
        self.searched = {
            word: [form._replace(weight=factor * form.weight) for form in self.lexicon[word]]
            for word in (*words, self.ends[1])
        }
        tying = tying_of(words, silence, table, dictionary)
        self.search = TreeSearch(model, self.searched, table, self.ends[1], tying)

    def decode(self, sources: Sequence[Source]) -> list[tuple[str, list[Label]]]:
        call, results = self.call, []
        for source in sources:
            call.trace(f"File: {source.name}")
            streams, period = self.loader.load(source)
            table = self.speakers.aligning(source).table
            trace = self.search.run(table.fused(table.expand(streams), self.exponents), self.weighting)
            if not trace.words:
                warn(f"{source.name}: left out, as no word fits its {len(streams[0])} frames.")
                continue
            if not trace.is_complete:
                warn(
                    f"{source.name}: no path within the beam (-t) reaches the end, so its labels stop early."
                )
            if call.has("-z"):
                width = call.settings.get("LATPRUNEBEAM", 0) / self.scales.acoustic
                self._write(source, self._lattice(trace, max(width, NARROW) if width else None, period))
            lattice = self._lattice(trace, NARROW, period)
            results.append((source.name, best_labels(call, lattice, self.scales, self.lexicon, period)))
        return results

    def _lattice(self, trace: Trace, width: float | None, period: float) -> ScoredLattice:
        found = trace.lattice(width).with_words_on_nodes()
        return without_pauses(
            taken_apart(found, self.searched, self.lexicon, self.relative, period), self.ends
        )

    def _write(self, source: Source, lattice: ScoredLattice) -> None:
        call = self.call
        header = {"UTTERANCE": source.name, "lmname": str(call.text("-w")), "vocab": call.operands[0]}
        text = format_lattice(lattice, header, self.scales, self.letters)
        name = renamed(source.name, call.text("-l"), call.text("-z"))
        write_texts({name: text}, call.settings.get("NONUMESCAPES"))


TOOL = Tool(
    "HDecode",
    "dictionary list data...",
    (
        Flag("-w", "[LM]", "the language model: an ARPA file of any order, perhaps gzipped"),
        Flag("-t", "F [F]", "beam (one that suits -s and -p); the second number has no effect"),
        Flag("-u", "N", f"most models that are active at once ({USUAL_ACTIVE})"),
        Flag("-v", "F [F]", "has no effect: word ends have a beam of their own"),
        Flag("-n", "N", "has no effect: a state has a token for each history within the beam"),
        Flag("-k", "N", "has no effect: frames are always scored in blocks"),
        Flag("-z", "EXTENSION", "write lattices"),
        *RESCORING_FLAGS,
        *FOLDER_FLAGS,
        Flag("-m", "", "use the transforms of -J"),
        *TRANSFORM_FLAGS[:2],
        Flag("-E", "FOLDER [EXTENSION]", "look here for their parents"),
    ),
    run,
    {"estimating transforms": "-K"},
)
