"""The counts of one variant of a finished run, from what users see in OUT."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from ..base.conditions import Label
from ..base.errors import AvfuseError
from ..base.files import read_json
from ..scoring.alignment import Counts, count_errors, total
from ..scoring.classes import CLASSES_FILE, folded
from ..scoring.paired import Tested
from ..scoring.results import COLUMNS, MEAN, ORACLE, ORACLE_MARK, keyed_cells, read_keyed
from .data.heard import read_hypotheses, read_words
from .data.hypotheses import pattern
from .out.names import variant_folder
from .out.provenance import earlier_recipes
from .plans.caveats import SYNTHETIC_MARK
from .stored_run import folder_of, stored_recipe, stored_utterances

_WAY_OUT = "Move away what was changed, and run its recipe again with `avfuse run`."


class FinishedRun:
    """One variant's results, read from OUT without its cache or its corpus.

    The oracle is not among its methods, as it has no hypotheses.
    option: the command's option that names the variant, for messages.
    said, split_of, speaker_of: each tested utterance's words, split and speaker, by its id. The words are
    folded into classes, if the run's were.
    """

    def __init__(self, out: Path, variant: str | None, option: str) -> None:
        self.out, self._recipe = out, stored_recipe(out, variant, option)
        self.variant, self._results = str(self._recipe["name"]), out / "results.csv"
        rows = read_keyed(self._results, COLUMNS[:6], "hsdi") if self._results.is_file() else {}
        self._totals = {
            (method, Label(*condition), split): Counts(*map(int, counts))
            for (name, method, *condition, split), counts in rows.items()
            if name == self.variant and split != MEAN and method != ORACLE
        }
        if not self._totals:
            raise AvfuseError(f"{out}: it holds no results of {self.variant}.\nRun it with `avfuse run`.")
        self.methods = list(dict.fromkeys(method for method, _, _ in self._totals))
        self.conditions = list(dict.fromkeys(condition for _, condition, _ in self._totals))
        several = len(earlier_recipes(out)) > 1
        self._hypotheses = out / "hypotheses" / (variant_folder(self.variant) if several else "")

        listed, splits = stored_utterances(out, self.variant), {split for _, _, split in self._totals}
        references = {split: read_words(self._file(split, "references.mlf")) for split in splits}
        is_folded = (self._recipe.get("scoring") or {}).get("map")
        self._classes = read_json(self._file(min(splits), CLASSES_FILE)) if is_folded else {}
        self.said = {
            name: folded(references[row["tested_in"]][pattern(name, "lab")], self._classes)
            for name, row in listed.items()
            if pattern(name, "lab") in references.get(row["tested_in"], ())
        }
        self.split_of = {name: listed[name]["tested_in"] for name in self.said}
        self.speaker_of = {name: listed[name]["speaker"] for name in self.said}

    @property
    def marks(self) -> list[str]:
        """What must be said with this run's figures, such as that its corpus is synthetic."""
        rows = keyed_cells(self._results, COLUMNS[:6])
        cells = next(row.cells for key, row in rows.items() if key[0] == self.variant)
        if "marks" in cells:
            return [mark for mark in cells["marks"].split("; ") if mark not in ("", ORACLE_MARK)]
        # A table without that column leaves it to the recipe.
        recipe = self._recipe
        fronts = [recipe.get("audio"), recipe.get("video"), *(recipe.get("streams") or {}).values()]
        holds = {
            SYNTHETIC_MARK: recipe.get("corpus", {}).get("format") == "demo",
            "Adapted to each test speaker, without labels": recipe.get("adapt", {}).get("by") == "speaker",
            "Pretrained front end": any(each and each.get("front_end") == "pretrained" for each in fronts),
        }
        return [mark for mark, is_so in holds.items() if is_so]

    def counts(self, methods: Collection[str], conditions: Collection[Label]) -> Tested:
        """Count each utterance's errors from the stored hypotheses. Their sums must be those of
        results.csv.
        """
        ids_in = cache(lambda split: [name for name in self.said if self.split_of[name] == split])
        tested: Tested = {}
        for (method, condition, split), expected in self._totals.items():
            if method in methods and condition in conditions:
                path, ids = self._file(split, folder_of(condition), f"{method}.mlf"), ids_in(split)
                heard = (folded(words, self._classes) for words in read_hypotheses(path, ids))
                counts = list(map(count_errors, map(self.said.get, ids), heard))
                if total(counts) != expected:
                    raise AvfuseError(f"{path}: it does not give the counts of results.csv.\n{_WAY_OUT}")
                tested.setdefault((method, condition), {}).update(zip(ids, counts, strict=True))
        return tested

    def _file(self, *names: str) -> Path:
        if not (path := self._hypotheses.joinpath(*names)).is_file():
            raise AvfuseError(f"{path}: it is missing.\n{_WAY_OUT}")
        return path
