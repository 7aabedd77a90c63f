"""HERest -u s: estimates a semi-tied transform, and makes it a part of the model set."""

from pathlib import Path

from ...base.errors import AvfuseError
from ...hmm.adaptation.gaussians import Gaussians
from ...hmm.adaptation.semi_tied import FullStatistics, SemiTiedEstimate
from ..formats.macros import Definitions
from ..formats.strings import as_bytes, quoted
from ..formats.transforms import StoredTransform, format_input_transform, format_transform
from .speakers import Estimator, Speakers


class SemiTied:
    """Checks a call before any data are read, and afterwards estimates its transform."""

    def __init__(self, speakers: Speakers, definitions: Definitions) -> None:
        self.speakers, self.definitions, call = speakers, definitions, speakers.call
        call.settings.check(["NUMNUISANCEDIM"])
        if call.has("-E") or "p" in (call.text("-u") or ""):
            raise call.misuse("-u s goes with neither -E nor -u p", "Estimate the transform in its own pass.")
        self.estimator, self.name = Estimator(speakers), call.settings.get("SEMITIEDMACRO", "SEMITIED")
        speakers.check_complete(self.estimator.classes_name)
        self.is_input = call.settings.get("SEMITIED2INPUTXFORM", False)
        if self.is_input and (
            definitions.parent or definitions.input_transform or len(self.estimator.classes) > 1
        ):
            raise call.misuse(
                "an input transform needs one class, and models that have no transform yet",
                "Remove SEMITIED2INPUTXFORM.",
            )
        if self.name == definitions.parent:
            raise call.misuse(f'the models already have the transform "{self.name}"', "Set SEMITIEDMACRO.")

    def estimate(self, statistics: FullStatistics) -> tuple[StoredTransform, dict[Path, bytes]]:
        """Estimate the transform, and move the models and statistics under it. Also gives its file."""
        table, get, definitions = self.speakers.table, self.speakers.call.settings.get, self.definitions
        iterations = get("MAXSEMITIEDITER", 10), get("MAXXFORMITER", 10)
        by_stream = [
            SemiTiedEstimate(Gaussians.of(each), squares, self.estimator.class_of(each), *iterations)
            for each, squares in zip(table.streams, statistics.squares, strict=True)
        ]
        stored = self.estimator.estimate(self.name, definitions.parent, by_stream)
        transform = self.speakers.fitted(stored, self.name)
        if not self.is_input:
            definitions.parent, text = self.name, format_transform(self.name, stored)
        elif len(table.streams) == 1 and transform.map_of.keys() >= {*table.streams[0].gaussians}:
            definitions.input_transform = stored.maps[0]
            text = f"~j {quoted(self.name)}\n{format_input_transform(definitions)}"
            if floor := definitions.macros.get(("v", "varFloor1")):
                floor.part.values = stored.floors[0]
        else:
            raise AvfuseError(
                f"{self.name}: an input transform must serve every Gaussian, of one stream.\n"
                "Put them all into the class and lower SPLITTHRESH, or remove SEMITIED2INPUTXFORM."
            )
        statistics.move(table, transform)
        return stored, {self.estimator.folder / self.name: as_bytes(text)}
