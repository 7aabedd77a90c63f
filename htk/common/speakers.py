"""Each speaker's transforms: those to apply (-J, -E), and those to estimate and write (-K)."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.adaptation.adapted import Adapted, gaussian_posteriors
from ...hmm.adaptation.class_tree import ClassTree
from ...hmm.adaptation.fmllr import FmllrStatistics
from ...hmm.adaptation.mllr import MeanStatistics, add_moments
from ...hmm.adaptation.semi_tied import FullStatistics, SemiTiedEstimate
from ...hmm.adaptation.transforms import Form, Transform
from ...hmm.model.emission import Emissions, Expanded
from ...hmm.model.parameters import Gaussian, ModelSet
from ...hmm.model.state_table import StateTable
from ...hmm.training.chains import StatePosteriors
from ...hmm.training.statistics import Statistics, add_posteriors
from ..editing.model_script import EditScript
from ..formats.labels import speaker_in
from ..formats.scripts import Source, renamed
from ..formats.strings import as_bytes
from ..formats.transforms import MOST_PARENTS, StoredTransform, format_transform, read_adaptation
from .command import Call
from .model_files import ModelFiles
from .output import check_folder, warn, write_files

Accumulator = MeanStatistics | FmllrStatistics
_WHAT = {"a": "transform", "b": "base classes", "r": "regression tree"}


class Speakers:
    """Finds each file's speaker transforms, and adapts the models with them.

    applies: whether the input transforms are used. The models' own semi-tied transform always is, first.
    """

    def __init__(self, call: Call, table: StateTable, files: ModelFiles, *, applies: bool) -> None:
        self.call, self.table, self._applies = call, table, applies
        self._macros = {
            key: macro for path in files.transform_files for key, macro in read_adaptation(path).items()
        }
        self._semi_tied = files.definitions.parent
        self.classes = cache(self._classes)
        self._adapted = lru_cache(4)(lambda name: Adapted(table, self._chain(name)))
        self._adapted(self._semi_tied)

    def aligning(self, source: Source) -> Adapted:
        """Give the models that align or decode a file: under its input transform (-J), if those are used."""
        return self._adapted(self.name(source, "-J", "INXFORMMASK") if self._applies else self._semi_tied)

    def parent_name(self, source: Source) -> str | None:
        """Give the name of a file's parent transform (-E), or else of the models' own, or None."""
        return self.name(source, "-E", "PAXFORMMASK") if self.call.has("-E") else self._semi_tied

    def parent(self, source: Source) -> Adapted:
        """Give the models under a file's parent transform (-E), on top of which estimates are made."""
        return self._adapted(self.parent_name(source))

    def add_moments(
        self,
        into: Statistics,
        source: Source,
        streams: Sequence[Array],
        expanded: Expanded,
        posteriors: StatePosteriors,
        least: float,
    ) -> None:
        """Add a file's frames, as its parent transform maps them, to the statistics that train the models."""
        parent = self.parent(source)
        if not all(stream.keeps_gaussians for stream in parent.streams):
            raise self.call.misuse("models are trained only under CMLLR transforms", "Give others to -E.")
        aligning = self.aligning(source)
        if isinstance(into, FullStatistics):
            for stream, own in enumerate(gaussian_posteriors(aligning, parent, streams, posteriors, least)):
                into.add(stream, *own)
            return
        if aligning is parent:
            add_posteriors(into, parent.table, expanded, *posteriors, least)
            return
        found = gaussian_posteriors(aligning, parent, streams, posteriors, least)
        for moments, emissions, (frames, rows, shares) in zip(
            into.moments, self.table.streams, found, strict=True
        ):
            add_moments(moments, frames - emissions.centre, rows, shares)

    def name(self, source: Source, flag: str, setting: str = "") -> str:
        """Name a file's transform by its speaker, with the extension that the flag gives.

        setting: holds a mask that goes before that of -h.
        """
        mask = self.call.settings.get(setting) or self.call.text("-h")
        speaker = speaker_in(source.name, mask) if mask else renamed(source.name, "", "")
        extensions = [values[1] for values in self.call.given.get(flag, []) if values[1:]]
        return ".".join([speaker, *extensions[:1]])

    def macro(self, letter: str, name: str) -> Any:
        """Find a transform (a), base classes (b) or a tree (r) by name, in -H files or the folders of -J and
        -E.
        """
        folders = [*self.call.paths("-J"), *self.call.paths("-E"), Path()]
        if (letter, name) not in self._macros:
            path = next((folder / name for folder in folders if (folder / name).is_file()), None)
            found = (
                [macro for (kind, _), macro in read_adaptation(path).items() if kind == letter]
                if path
                else []
            )
            if not found:
                raise AvfuseError(
                    f'the {_WHAT[letter]} "{name}" is not in {" or ".join(map(str, folders))}.\n'
                    "Give its folder with -J, or its file with -H."
                )
            self._macros[letter, name] = found[0]
        return self._macros[letter, name]

    def _classes(self, name: str) -> Sequence[Sequence[Gaussian]]:
        item_lists, path = self.macro("b", name)
        models = self.table.models
        named = ModelSet(models.widths, {hmm.name: hmm for hmm in models.hmms()} | models.models)
        return [EditScript(path, "\n" * (line - 1) + text).gaussians(named) for text, line in item_lists]

    def fitted(self, stored: StoredTransform, name: str) -> Transform:
        """Give each Gaussian of the models its map in a stored transform, whose name is for messages."""
        classes = self.classes(stored.classes)
        map_of = {
            g: at - 1 for members, at in zip(classes, stored.numbers, strict=False) if at for g in members
        }
        sizes_fit = all(len(g.mean.values) == len(stored.maps[at].matrix) for g, at in map_of.items())
        if len(classes) != len(stored.numbers) or not sizes_fit:
            raise AvfuseError(
                f'the transform "{name}" does not fit the models and classes "{stored.classes}".\n'
                "Estimate it again, with these models."
            )
        if stored.kind == "SEMIT":
            self.check_complete(stored.classes)
        return Transform(stored.kind, stored.maps, map_of)

    def check_complete(self, name: str) -> None:
        """Refuse base classes that hold only some of a stream's Gaussians, as after splitting mixtures."""
        members = {gaussian for own in self.classes(name) for gaussian in own}
        for emissions in self.table.streams:
            used = {g for m in emissions.mixtures for g, w in zip(m.gaussians, m.weights, strict=True) if w}
            if used & members and used - members:
                raise AvfuseError(
                    f'the base classes "{name}" leave out {len(used - members)} Gaussians, and a semi-tied '
                    "transform needs all.\nName every component, as in mix[1-100]."
                )

    def floors(self, stored: StoredTransform | None = None) -> dict[Gaussian, Array]:
        """Give the least variances that a semi-tied transform sets: this one, or else the models' own."""
        stored = stored or (self.macro("a", self._semi_tied) if self._semi_tied else None)
        if not (stored and stored.floors):
            return {}
        return {g: stored.floors[at] for g, at in self.fitted(stored, str(self._semi_tied)).map_of.items()}

    def _chain(self, name: str | None) -> list[Transform]:
        """The transform after its parents, among which the models' own must be."""
        chain: list[Transform] = []
        stored: Any = name
        has_own = self._semi_tied is None
        while stored:
            has_own |= stored == self._semi_tied
            stored = self.macro("a", stored) if isinstance(stored, str) else stored
            chain.insert(0, self.fitted(stored, str(name)))
            stored = stored.parent
            if len(chain) > MOST_PARENTS:
                raise AvfuseError(f'the transform "{name}" is its own parent.\nEstimate it again.')
        if not has_own:
            raise AvfuseError(
                f'the transform "{name}" is not for models with the transform "{self._semi_tied}".\n'
                "Estimate it again, with these models."
            )
        return chain


class Estimator:
    """Estimates each speaker's output transform (-K), of the kind that the configuration describes."""

    def __init__(self, speakers: Speakers) -> None:
        self.speakers, self.call = speakers, speakers.call
        settings = self.call.settings
        settings.check(["SAVESPKRMODELS"])
        self.kind, self.by_tree = settings.get("TRANSKIND", "MLLRMEAN"), settings.get("ADAPTKIND") == "TREE"
        if (self.kind == "SEMIT") != (self.call.tool == "HERest" and "s" in (self.call.text("-u") or "")):
            raise self.call.misuse("TRANSKIND = SEMIT and HERest -u s go together", "Give both, or neither.")
        self.form = Form(
            self.kind != "SEMIT" and settings.get("USEBIAS", True), tuple(settings.get("BLOCKSIZE", ()))
        )
        self.least_frames = settings.get(f"{self.kind}SPLITTHRESH", settings.get("SPLITTHRESH", 1000.0))
        if not (name := settings.get("REGTREE" if self.by_tree else "BASECLASS")):
            raise self.call.misuse(
                "no classes are named for the transforms", "Set BASECLASS, or ADAPTKIND = TREE and REGTREE."
            )
        self.tree: ClassTree
        self.classes_name, self.tree = speakers.macro("r", name) if self.by_tree else (name, ClassTree())
        self.classes = speakers.classes(self.classes_name)
        if max(self.tree.classes_under(1), default=0) >= len(self.classes):
            raise AvfuseError(
                f'the tree "{name}" has more classes than "{self.classes_name}".\nMake both again.'
            )
        if self.form.blocks and {sum(self.form.blocks)} != {*speakers.table.models.widths}:
            raise AvfuseError(
                f"{settings.place('BLOCKSIZE')}: the blocks do not fill a stream.\nCorrect them."
            )
        self.folder = Path(self.call.text("-K") or ".")
        check_folder(self.folder)

    def turns(self, sources: Sequence[Source]) -> list[tuple[str, list[Source]]]:
        """Group the files by speaker. Returns each output transform's name with its files."""
        named = sorted(
            ((self.speakers.name(source, "-K"), source) for source in sources), key=lambda pair: pair[0]
        )
        return [
            (name, [source for _, source in pairs]) for name, pairs in groupby(named, lambda pair: pair[0])
        ]

    def class_of(self, emissions: Emissions) -> Array:
        """Give the base class (gaussians,) of each of a stream's Gaussians, or -1 for none."""
        number = {gaussian: at for at, members in enumerate(self.classes) for gaussian in members}
        return np.array([number.get(gaussian, -1) for gaussian in emissions.gaussians])

    def statistics(self, source: Source) -> list[Accumulator]:
        """Make an empty accumulator for each stream, for the speaker of this file."""
        accumulator = FmllrStatistics if self.kind == "CMLLR" else MeanStatistics
        return [
            accumulator(each.gaussians, class_of=self.class_of(each.original))
            for each in self.speakers.parent(source).streams
        ]

    def add(
        self,
        into: list[Accumulator],
        source: Source,
        streams: Sequence[Array],
        posteriors: Sequence[Array],
        least: float,
    ) -> None:
        """Add a file's frames to the speaker's accumulators, by the posteriors of their states."""
        found = gaussian_posteriors(
            self.speakers.aligning(source), self.speakers.parent(source), streams, posteriors, least
        )
        for statistics, own in zip(into, found, strict=True):
            statistics.add(*own)

    def text(self, name: str, source: Source, by_stream: list[Accumulator]) -> str:
        """Estimate a speaker's transform from the accumulators, and give the text of its macro."""
        return format_transform(name, self.estimate(name, self.speakers.parent_name(source), by_stream))

    def estimate(
        self, name: str, parent: str | None, by_stream: Sequence[Accumulator | SemiTiedEstimate]
    ) -> StoredTransform:
        """Estimate a transform from each stream's statistics, which were gathered under its parent."""
        numbers, maps, scales, floors = [0] * len(self.classes), [], [], []
        for statistics in by_stream:
            for pooled, users in self._sharing(statistics):
                try:
                    maps.append(self.form.affine(statistics.transform(pooled, self.form)))
                except np.linalg.LinAlgError:
                    raise AvfuseError(
                        f"{name}: a class has too few different frames for a transform.\nRaise SPLITTHRESH."
                    ) from None
                if isinstance(statistics, MeanStatistics):
                    scales.append(statistics.variance_scales(pooled, maps[-1]))
                if isinstance(statistics, SemiTiedEstimate):
                    floors.append(statistics.variance_floor(maps[-1].matrix))
                for number in set(users).intersection(statistics.class_of.tolist()):
                    numbers[number] = len(maps)
        if not maps:
            warn(f"{name}: it changes nothing, as no class has {self.least_frames:g} frames (SPLITTHRESH).")
        stored = StoredTransform(self.by_tree, self.classes_name, parent, self.kind, maps, numbers, floors)
        if self.kind == "MLLRMEAN" and self.call.settings.get("MLLRDIAGCOV"):
            stored = stored._replace(parent=stored, kind="MLLRVAR", maps=scales)
        return stored

    def _sharing(self, statistics: Accumulator | SemiTiedEstimate) -> Iterator[tuple[list[int], list[int]]]:
        def enough(classes: list[int]) -> bool:
            return statistics.occupancy(classes) > max(self.least_frames, 0)

        if self.by_tree:
            return self.tree.sharing(enough)
        return (([number], [number]) for number in range(len(self.classes)) if enough([number]))

    def write(self, texts: dict[str, str], together: str | None = None) -> None:
        """Write the transforms by name. together: the one file for all, if they are not kept distinct."""
        if not self.call.settings.get("KEEPXFORMDISTINCT", True):
            texts = {together or "TMF": "".join(texts.values())}
        write_files({self.folder / name: as_bytes(text) for name, text in texts.items()})
