from collections import Counter

import numpy as np
import pytest
from PIL import Image
from toy_corpus import read_rows

from avfuse.base.conditions import Label
from avfuse.base.files import read_json
from avfuse.base.words import Word
from avfuse.report.diagnosis import findings
from avfuse.report.errors import add_errors
from avfuse.report.mouth_sheets import add_mouth_sheet
from avfuse.report.section import ReportSection
from avfuse.report.vocabulary import Vocabulary, fewest_examples
from avfuse.scoring.alignment import align, count_errors
from avfuse.scoring.errors import commonest_errors
from avfuse.scoring.outcome import Outcome, SplitScores

WORDS = list("abcdefgh")
RANDOM = np.random.default_rng(0)
SAID = [tuple(RANDOM.choice(WORDS, 3, replace=False).tolist()) for _ in range(120)]
GUESSED = [tuple(RANDOM.choice(WORDS, 3, replace=False).tolist()) for _ in range(120)]
PLENTY = Vocabulary(dict.fromkeys(WORDS, 30), {}, False)


def outcome_of(said=SAID, **heard):
    """One split and condition, of four speakers in turn."""
    texts = list(dict.fromkeys([*said, *(text for each in heard.values() for text in each)]))
    trials = [list(zip(said, each, strict=True)) for each in heard.values()]
    split = SplitScores(
        name="1",
        utterances=[f"u{u}" for u in range(len(said))],
        speakers=[f"s{u % 4}" for u in range(len(said))],
        counts=np.array([[[[*vars(count_errors(*trial)).values()] for trial in each] for each in trials]]),
        diagonal=np.empty(0),
        surface=np.empty(0),
        pairs=[[Counter(pair for trial in each for pair in align(*trial)) for each in trials]],
        texts=texts,
        said=np.array(list(map(texts.index, said))),
        heard=np.array([[list(map(texts.index, each)) for each in heard.values()]]),
    )
    return Outcome(
        "toy", ["audio", "video"], [Label()], list(heard), False, np.empty(0), np.empty(0), [split], []
    )


def test_a_sound_experiment_has_no_findings():
    weak = [said if u % 3 == 0 else guess for u, (said, guess) in enumerate(zip(SAID, GUESSED, strict=True))]
    assert findings(outcome_of(audio=SAID, video=weak, fixed=SAID), PLENTY) == []


def test_a_stream_at_chance_is_named_even_where_a_grammar_gives_it_half_the_words():
    said, guessed = ([("x", "y", "z", *text) for text in texts] for texts in (SAID, GUESSED))
    vocabulary = Vocabulary(dict.fromkeys([*WORDS, *"xyz"], 30), {}, False)
    (found,) = findings(outcome_of(said, audio=said, video=guessed, fixed=said), vocabulary)
    assert found.startswith("video is at chance")


def test_a_speaker_far_below_the_rest_is_named():
    heard = [GUESSED[u] if u % 4 == 2 else said for u, said in enumerate(SAID)]
    (found,) = findings(outcome_of(audio=heard), PLENTY)
    assert found.startswith("The speaker s2 is far below")


def test_a_word_is_rare_if_any_split_trains_on_few():
    examples = fewest_examples([WORDS * 9, [*WORDS[1:] * 9, "a", "a"]])
    (found,) = findings(outcome_of(audio=SAID), Vocabulary(examples, {}, False))
    assert '1 word with under 5 in the training of some split: "a" (2).' in found


@pytest.mark.parametrize(
    ("lengths", "named"), [((0.3, 0.3, 4), '"a" in u2 (4.00 s)'), ((0.01, 0.02, 0.03), '"a" (0.02 s)')]
)
def test_implausible_durations_are_named(lengths, named):
    timed = {f"u{u}": [Word("b", 0, 0.3), Word("a", 1, 1 + length)] for u, length in enumerate(lengths)}
    (found,) = findings(outcome_of(audio=SAID), Vocabulary(PLENTY.examples, timed, False))
    assert named in found and '"b"' not in found


def test_the_commonest_error_comes_with_its_place_and_what_each_stream_made_of_it():
    said = [("a", "b", "c"), ("a", "b", "d"), ("e", "b", "f"), ("g", "h")]
    deaf = [("a", "c"), ("a", "d"), ("e", "f"), ("g", "g")]
    first, second = commonest_errors(
        outcome_of(said, audio=deaf, video=[*said[:2], *deaf[2:]], fixed=deaf), 0, 2, 5
    )
    assert first[:6] == ("b", None, 3, 3, ["u0", "u1", "u2"], {"audio": 0, "video": 2})
    assert first.places.most_common(1) == [("after a", 2)] and second[:3] == ("h", "g", 1)


def test_a_clip_with_one_bad_picture_comes_first_on_the_sheet(tmp_path):
    mouth = RANDOM.integers(0, 200, (48, 64))
    clips = {f"u{u}": (mouth + RANDOM.integers(0, 20, (9, 48, 64))).astype(np.uint8) for u in range(40)}
    clips["u17"][0] = 128
    with ReportSection(tmp_path) as section:
        add_mouth_sheet(section, "anna", list(clips), clips.get, 2)
    (block,) = read_json(tmp_path / "blocks.json")
    assert block["text"].endswith("Doubtful, and framed: u17.")
    assert (np.asarray(Image.open(tmp_path / "figures/mouths-anna.png"))[10:80, 10:120] == 128).all()


def test_the_worst_utterance_comes_first_and_its_id_stays_one_word_of_the_command(tmp_path):
    outcome = outcome_of([("a", "b"), ("c", "d"), ("e", "f")], audio=[("a",), ("c", "d"), ("g", "f", "f")])
    outcome.splits[0].utterances[0] = "-x; y"
    with ReportSection(tmp_path) as section:
        add_errors(section, outcome, PLENTY, [["--condition=white_0"]])
    assert [row["utterance"] for row in read_rows(tmp_path / "tables/worst-utterances.csv")] == [
        "u2",
        "'-x; y",
    ]
    assert read_rows(tmp_path / "tables/by-word.csv")[1]["audio"] == "0.00"
    (commands,) = (block["text"] for block in read_json(tmp_path / "blocks.json") if block["kind"] == "code")
    assert "avfuse inspect . --condition=white_0 -- '-x; y'" in commands
