"""A model from another run, which a recipe tests on its corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UsageError
from ...frontend.conditions import Condition
from ...frontend.extractor import TRANSFORM
from ...hmm.search.ngram import NGram
from ...htk.formats.slf import read_slf
from ...recipe.schema import Recipe
from ...recogniser.folder import LANGUAGE_FILE, NETWORK_FILE, Manifest, load_folder


class TrainedModel(NamedTuple):
    """What planning needs to know of the model that a recipe's `trained` names.

    words: those that it can recognise. is_adapted: it was made for one speaker, by `avfuse adapt`.
    """

    manifest: Manifest
    words: set[str]
    is_adapted: bool

    @classmethod
    def at(cls, folder: Path) -> "TrainedModel":
        """Read these facts from a model folder."""
        manifest, learned = load_folder(folder)
        is_adapted = any(TRANSFORM in arrays for arrays in learned.values())
        language = NGram.from_arrays(learned[LANGUAGE_FILE]) if LANGUAGE_FILE in learned else None
        return cls(manifest, set((language or read_slf(folder / NETWORK_FILE)).words()), is_adapted)

    def streams_in(self, recipe: Recipe) -> Recipe:
        """Give the recipe with the model's streams in place of its own, of which only the files are kept."""
        own, settings = recipe.all_streams(), self.manifest.front_end
        streams = {
            name: stream.model_copy(update={"files": own[name].files if name in own else None})
            for name, stream in settings.all_streams().items()
        }
        sections = {
            "audio": streams.pop("audio", None),
            "video": streams.pop("video", None),
            "streams": streams,
        }
        return recipe.model_copy(update=sections | {"frame_rate": settings.frame_rate, "hybrid": {}})

    def check(self, streams: Sequence[str], conditions: Iterable[Condition]) -> None:
        """Raise an error if the corpus lacks one of the model's streams, or a condition needs a training
        side.
        """
        for name in self.manifest.front_end.all_streams().keys() - {*streams}:
            raise UsageError(f"trained: the model has the stream {name}, and the corpus lacks it.\nAdd it.")
        if any(condition.needs_talkers for condition in conditions):
            raise UsageError(
                "conditions: with no training side, babble needs a source.\nName a recording of it."
            )
