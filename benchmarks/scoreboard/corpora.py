"""The scoreboard's experiments: each real corpus with the default settings, clean and in a few noises.

The full form tests as each corpus is usually tested. The quick form stays inside a training side. The form
`joint` is a part of the full one, with that method beside the others.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml

import avfuse.recipes

METHODS = ["audio", "video", "fixed", "agreement"]
# Of GRID's words that are no letters, these three are too short to be cut out.
SHORTEST_WORDS = ("at", "by", "in")
TAKES, MARGIN, GRID_TICKS = 3, 0.05, 25_000
# Each split trains a network for minutes, so the form `joint` has only these experiments and splits.
JOINT_SPLITS = {
    "GRID speakers": [2, 3, 4, 5, 6],
    "GRID speakers, bigram": [2, 3, 4, 5, 6],
    "GRID speakers, adapted": [2, 5],
    "GRID": [1],
    "GRID, grammar": [1],
    "speechocean": None,
    "Italian lips": [1],
    "three takes": None,
    "AVLetters": [1],
    "AVLetters, by speaker": [1, 2],
    "AN4, triphones": None,
    "AN4, own trigram": None,
    "FSDD": [1, 2],
}


class Experiment(NamedTuple):
    """runs: each a recipe and the splits to run, or None for all. Their words are counted together."""

    name: str
    runs: list[tuple[dict[str, Any], list[int] | None]]


def experiments(data: Path, work: Path, form: str) -> dict[str, list[Experiment]]:
    """By corpus, slowest first. The experiments of one corpus share a cache, so later ones cost less."""
    corpora = _Corpora(data, work, form == "quick")
    names = ("speakers", "grid", "speechocean", "italian", "takes", "avletters", "an4", "fsdd")
    found = {name: getattr(corpora, name)() for name in names}
    if form == "joint":
        return {name: [_with_joint(e) for e in own if e.name in JOINT_SPLITS] for name, own in found.items()}
    return found


def _with_joint(experiment: Experiment) -> Experiment:
    recipe = experiment.runs[0][0]
    changes = {"methods": [*recipe.get("methods", ["audio"]), "joint"]}
    if experiment.name == "GRID":
        changes["conditions"] = [*recipe["conditions"], {"noise": "talker", "snr": 10}, {"reverb": 0.5}]
    return Experiment(experiment.name, [(recipe | changes, JOINT_SPLITS[experiment.name])])


class _Corpora:
    def __init__(self, data: Path, work: Path, quick: bool) -> None:
        self.data, self.work, self.quick = data, work, quick
        self.within = {"within": 1} if quick else {}
        self.cafeteria = {
            "noise": "recorded",
            "source": str(data / "noise/cafeteria.wav"),
            "name": "cafeteria",
        }
        self.noises = [
            "clean",
            {"noise": "white", "snr": [10, 0]},
            self.cafeteria | {"snr": 0},
            {"noise": "talker", "snr": 0},
        ]
        self.mild_noises = ["clean", {"noise": "white", "snr": 10}, self.cafeteria | {"snr": 10}]

    def grid(self) -> list[Experiment]:
        harder = [
            {"noise": "white", "snr": -10},
            self.cafeteria | {"snr": -10},
            {"noise": ["buzz", "whistle", "siren"], "snr": 0},
            "clipped",
            {"video": "freeze"},
        ]
        recipe = {
            "include": ["grid", "robust"],
            "corpus": str(self.data / "grid"),
            "splits": self.within,
            "conditions": self.noises,
            "methods": METHODS,
            "static_weights": None,
        }
        best = yaml.safe_load(Path(avfuse.recipes.__file__).with_name("grid-best.yaml").read_bytes())
        splits, phones = [1] if self.quick else None, {"include": "grid-phones"}
        return [
            Experiment("GRID", [(recipe | {"conditions": self.noises + harder}, splits)]),
            Experiment(
                "GRID, grammar", [(recipe | {"decode": {"grammar": best["decode"]["grammar"]}}, splits)]
            ),
            *([] if self.quick else [Experiment("GRID, phone models", [(recipe | phones, [1])])]),
        ]

    def speakers(self) -> list[Experiment]:
        """Speaker 1 alone says all the words, so it is never tested. The quick form leaves speaker 32 out."""
        rows = _rows(self.data / "grid-speakers/list.csv")
        unused = [row["id"] for row in rows if self.quick and row["speaker"] == "s32"]
        count = len({row["speaker"] for row in rows if row["id"] not in unused})
        recipe = {
            "include": "custom",
            "corpus": {"path": str(self.data / "grid-speakers/list.csv"), "exclude": unused},
            "splits": {"by": "speaker", "count": count, "unseen_words": "score"},
            "conditions": self.noises,
            "methods": METHODS,
        }
        splits = list(range(2, count + 1))
        return [
            Experiment("GRID speakers", [(recipe, splits)]),
            Experiment(
                "GRID speakers, bigram", [(recipe | {"decode": {"language_model": "bigram"}}, splits)]
            ),
            Experiment(
                "GRID speakers, adapted",
                [(recipe | {"adapt": "speaker"}, splits[::3] if self.quick else splits)],
            ),
        ]

    def an4(self) -> list[Experiment]:
        recipe = self._kaldi("an4", str(self.data / "an4/an4.lm"))
        # AN4's language model has seen the training texts, so inside them the quick form learns its own.
        if self.quick:
            recipe["decode"] = {"language_model": "bigram"}
        model = {"dictionary": str(self.data / "an4/an4.dic")}
        triphones = recipe | {"model": model | {"triphones": True}}
        further = {
            "AN4, adapted": {"adapt": "speaker"},
            "AN4, own bigram": {"decode": {"language_model": "bigram"}},
            "AN4, own trigram": {"decode": {"language_model": "trigram"}},
        }
        return [
            Experiment("AN4, monophones", [(recipe | {"model": model}, None)]),
            Experiment("AN4, triphones", [(triphones, None)]),
            *self._only_in_full(triphones | {"conditions": ["clean"]}, further),
        ]

    def _only_in_full(self, recipe: dict[str, Any], changes: dict[str, dict[str, Any]]) -> list[Experiment]:
        return (
            [] if self.quick else [Experiment(name, [(recipe | own, None)]) for name, own in changes.items()]
        )

    def speechocean(self) -> list[Experiment]:
        """The vocabulary is that of the sentences used. The quick form keeps every fourth of each side."""
        recipe = self._kaldi("speechocean", "bigram", every=4) | {"conditions": self.mild_noises[:2]}
        sides, folder = ("train", "test"), self.data / "speechocean"
        used = {line.split()[0] for side in sides for line in _lines(Path(recipe["splits"][side]))}
        texts = [line.split() for side in sides for line in _lines(folder / side / "text")]
        recipe["corpus"] = {"path": str(folder), "exclude": [name for name, *_ in texts if name not in used]}
        words = {word for name, *text in texts if name in used for word in text}
        entries = (line for line in _lines(folder / "lexicon.txt") if line.split()[0] in words)
        (lexicon := self.work / "speechocean.dic").write_text("\n".join(entries), encoding="utf-8")
        recipe["model"] = {"dictionary": str(lexicon), "triphones": True}
        trigram = {"speechocean, trigram": {"decode": {"language_model": "trigram"}, "conditions": ["clean"]}}
        return [Experiment("speechocean", [(recipe, None)]), *self._only_in_full(recipe, trigram)]

    def _kaldi(self, name: str, language_model: str, every: int = 1) -> dict[str, Any]:
        """The quick form tests every seventh training speaker."""
        lists = {side: self.data / name / side / "text" for side in ("train", "test")}
        if self.quick:
            speaker_of = dict(map(str.split, _lines(self.data / name / "train/utt2spk")))
            tested = sorted(set(speaker_of.values()))[::7]
            for side in lists:
                ids = [each for each, who in speaker_of.items() if (who in tested) == (side == "test")]
                lists[side] = self.work / f"{name}-{side}.txt"
                lists[side].write_text("\n".join(ids[::every]), encoding="utf-8")
        return {
            "include": "custom",
            "corpus": str(self.data / name),
            "splits": {side: str(path) for side, path in lists.items()} | {"unseen_words": "score"},
            "decode": {"language_model": language_model},
            "conditions": self.mild_noises,
            "methods": ["audio"],
        }

    def italian(self) -> list[Experiment]:
        recipe = {
            "include": "custom",
            "corpus": str(self.data / "lipnet-ita/list.csv"),
            "video": {"mouth": "frame"},
            "splits": {"by": "speaker", "count": 3},
            "methods": ["video"],
        }
        if self.quick:
            # Two splits of so few speakers would halve them, so this has four.
            rows = _rows(self.data / "lipnet-ita/list.csv")
            tested = sorted({row["speaker"] for row in rows})[::3]
            unused = [row["id"] for row in rows if row["speaker"] in tested]
            recipe["corpus"] = {"path": recipe["corpus"], "exclude": unused}
            recipe["splits"] = {"by": "speaker", "count": 4}
        return [Experiment("Italian lips", [(recipe, None)])]

    def fsdd(self) -> list[Experiment]:
        recipe = {"include": "fsdd", "corpus": str(self.data / "fsdd"), "splits": self.within}
        return [Experiment("FSDD", [(recipe | {"conditions": self.mild_noises}, None)])]

    def avletters(self) -> list[Experiment]:
        recipe = {"include": "avletters", "corpus": str(self.data / "avletters"), "methods": METHODS}
        by_speaker = {"by": "speaker", "count": 6} | self.within
        return [
            Experiment("AVLetters", [(recipe | {"splits": self.within}, None)]),
            Experiment("AVLetters, by speaker", [(recipe | {"splits": by_speaker}, None)]),
        ]

    def takes(self) -> list[Experiment]:
        """Three corpora of 23 words, each said three times. The quick form's come from other sentences."""
        alignments = sorted((self.data / "grid/alignments/s1").glob("*.align"))
        takes = defaultdict(list)
        for path in alignments[1::6] + alignments[2::6] if self.quick else alignments[::6]:
            for start, end, word in map(str.split, _lines(path)):
                if len(word) > 1 and word not in ("sil", "sp", *SHORTEST_WORDS):
                    video = self.data / f"grid/s1/{path.stem}.mp4"
                    times = max(int(start) / GRID_TICKS - MARGIN, 0), int(end) / GRID_TICKS + MARGIN
                    takes[word].append((video, video, word, *(f"{time:.3f}" for time in times)))
        runs = []
        for corpus in range(3):
            rows = [
                (f"{word}_{take}", *said[(take * TAKES + corpus) * len(said) // TAKES**2])
                for word, said in takes.items()
                for take in range(TAKES)
            ]
            with (path := self.work / f"takes-{corpus + 1}.csv").open("w", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", "audio", "video", "text", "start", "end"), *rows])
            recipe = {"include": "custom", "corpus": str(path), "decode": {"network": "isolated"}}
            runs.append((recipe | {"conditions": self.mild_noises[:2], "methods": METHODS}, None))
        return [Experiment("three takes", runs)]


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
