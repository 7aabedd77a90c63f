"""Users' own parts, from the examples and from files written here."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toy_corpus import means, published, read_rows

EXAMPLES = Path(__file__).parents[2] / "examples"
MINE = """
from avfuse.api import fusion_method

@fusion_method("mine")
def mine(scores, lips=0.5):
    return {body}
"""


def write_method(body='(1 - lips) * scores["audio"] + lips * scores["video"]'):
    Path("mine.py").write_text(MINE.format(body=body))
    return "--plugin mine.py --set 'methods=[audio, video, mine]'"


def test_the_examples_are_short():
    assert max(len(path.read_text().splitlines()) for path in EXAMPLES.glob("*.py")) < 40


def test_a_method_shows_in_the_table_the_report_and_recognize(toy, avfuse):
    plugin, methods = f"--plugin {EXAMPLES}/fusion_method.py", "--set 'methods=[fixed, even, tuned]'"
    assert "even" in avfuse(f"run toy.yaml {plugin} {methods} -j 2").stdout
    assert min(means().values()) > 95 and "tuned" in Path("out/toy/report.html").read_text()
    even, fixed = (Path(f"out/toy/hypotheses/1/clean/{name}.mlf").read_text() for name in ("even", "fixed"))
    assert re.findall(r"\d+ \d+ \w+", even) == re.findall(r"\d+ \d+ \w+", fixed) != []

    heard = json.loads(avfuse(f"recognize out/toy/models/1 anna1.mkv {plugin} --method tuned --json").stdout)
    learned = np.load("out/toy/models/1/fusion-tuned.npz")["weights"]
    assert heard["text"] == read_rows("list.csv")[1]["text"]
    assert heard["weights"]["audio"][0] == pytest.approx(learned[0], abs=0.001)


def test_settings_are_checked_swept_and_stored(toy, avfuse, scored):
    options = write_method() + " --set 'conditions={video: freeze}'"
    scored(f"{options} --set 'sweep={{fusion.mine.lips: [0, 1]}}'")
    rows = [row for row in read_rows("out/toy/results.csv") if row["split"] == "mean"]
    found = {(row["variant"][-1], row["method"]): row["accuracy"] for row in rows}
    assert found["0", "mine"] == found["0", "audio"] != found["1", "mine"] == found["1", "video"]
    stored = json.loads(Path("out/toy/models/toy,fusion.mine.lips=1/1/model.json").read_text())
    assert stored["fusion"]["mine"] == {"lips": 1}
    for setting, message in (
        ("lips=much", 'fusion.mine.lips: "much" is not valid'),
        ("lip=1", 'mean "lips"?'),
    ):
        assert message in avfuse(f"run toy.yaml {options} --set fusion.mine.{setting}", status=2).stderr


def test_editing_a_plug_in_reruns_just_what_it_feeds(toy, avfuse, scored):
    options = write_method() + " -j 2"
    scored(options)
    before = set(Path("out/toy/.avfuse/cache").iterdir())
    write_method('0 * scores["audio"]')
    scored(options)
    made = {path.name.split("-")[0] for path in set(Path("out/toy/.avfuse/cache").iterdir()) - before}
    assert made == {"decode_methods", "score_split", "gather_results"} and means()["mine"] < 50


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", 'mine.py, line 6: the fusion method "mine" raised ZeroDivisionError'),
        ('scores["audio"][:, :2]', "returned the shape"),
        ('scores["audio"] * float("nan")', "returned NaN"),
        ('scores["audio"].fill(0)', "read-only"),
        ("(", "mine.py, line 6:"),
    ],
)
def test_a_plug_ins_mistake_is_named(toy, avfuse, body, message):
    assert message in avfuse(f"decode toy.yaml {write_method(body)}", status=1 + (body == "(")).stderr


def test_a_front_end_feeds_a_further_stream_and_is_stored(toy, avfuse, scored):
    plugin = f"--plugin {EXAMPLES}/front_end.py"
    streams = "{eigen: {front_end: eigenlips, components: 5, splice: 3, lda: 4}, other: {front_end: htk}}"
    scored(f"{plugin} --set 'streams={streams}' -j 2")
    assert means().keys() >= {"eigen", "other"} and min(means().values()) > 90
    assert np.load("out/toy/models/1/stream-eigen.npz")["lda.projection"].shape == (15, 4)
    line = [sys.executable, "-m", "avfuse.cli", "recognize", "out/toy/models/1", "anna1.mkv", "--json"]
    heard = json.loads(subprocess.check_output([*line, *plugin.split()]))
    assert list(heard["weights"]) == ["audio", "video", "eigen", "other"]
    refused = subprocess.run(line, capture_output=True, text=True)
    assert '"eigenlips" is not a front end' in refused.stderr and "--plugin" in refused.stderr


def test_a_face_tracker_places_the_crops_and_is_stored(toy, avfuse, scored):
    plugin = f"--plugin {EXAMPLES}/face_tracker.py"
    # The toy's pictures show only the mouth, so its face lies above them.
    tracker = {"name": "seated", "size": 1.6, "height": -0.16}
    scored(f"{plugin} --set video.mouth=detect --set 'video.tracker={json.dumps(tracker)}' -j 2")
    assert means()["video"] > 90
    assert (
        json.loads(Path("out/toy/models/1/model.json").read_text())["front_end"]["video"]["tracker"]
        == tracker
    )
    for source in ("anna1.mkv", "--live anna1.mkv"):
        printed = avfuse(f"recognize out/toy/models/1 {source} {plugin} --method video").stdout
        assert re.findall("one|two|three", printed) == read_rows("list.csv")[1]["text"].split()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[1, 2, 3]", "returned the shape (3,)"),
        ("[[1, 2, float('nan')]] * len(pictures)", "returned a box that is NaN"),
        ("'a face'", 'the face tracker "mine" raised ValueError'),
        ("None", "no face was found"),
    ],
)
def test_a_face_trackers_mistake_is_named(toy, avfuse, body, message):
    head = "from avfuse.api import face_tracker\n@face_tracker('mine')\ndef mine(pictures):\n"
    Path("mine.py").write_text(f"{head}    return {body}\n")
    options = "--plugin mine.py --set video.mouth=detect --set video.tracker=mine"
    assert message in avfuse(f"prepare toy.yaml {options}", status=1).stderr


def test_degradations_take_settings_and_lists(toy, scored):
    conditions = "[{noise: hum, snr: -20, hertz: [50, 600]}, {video: dim, light: 0, part: [0, 0.6]}]"
    scored(f"--plugin {EXAMPLES}/degradation.py --set 'conditions={conditions}' --split 1")
    rows = read_rows("out/toy/results.csv")
    found = {(row["noise"], row["video"], row["method"]): float(row["accuracy"]) for row in rows}
    assert found["hum@hertz=600", "clean", "audio"] < 90 < found["hum", "clean", "video"]
    assert found["clean", "dim@light=0@0-0.6", "video"] < 90 < found["clean", "dim@light=0@0-0.6", "audio"]


def test_a_corpus_reader_gives_what_the_list_gives(toy, avfuse):
    for row in read_rows("list.csv"):
        Path("clips", row["speaker"]).mkdir(parents=True, exist_ok=True)
        clip = Path(shutil.copy(row["audio"], Path("clips", row["speaker"])))
        clip.with_suffix(".txt").write_text(row["text"].title() + ".")
    options = "--corpus clips --set 'corpus={format: beside, suffix: .mkv, exclude: ben_ben0}'"
    printed = avfuse(f"prepare toy.yaml --plugin {EXAMPLES}/corpus_reader.py {options}").stdout
    assert "23 utterances, 3 speakers, 58 words (3 different); audio and video" in printed


def test_an_installed_package_brings_its_parts(toy):
    write_method()
    Path("mine-1.0.dist-info").mkdir()
    Path("mine-1.0.dist-info/METADATA").write_text("Name: mine\nVersion: 1.0\n")
    Path("mine-1.0.dist-info/entry_points.txt").write_text("[avfuse.plugins]\nmine = mine\n")
    line = "run toy.yaml --split 1 -j 2 --set methods=mine"
    assert "mine" in subprocess.check_output([sys.executable, "-m", "avfuse.cli", *line.split()], text=True)


def test_a_recipe_only_names_parts(toy, avfuse):
    write_method()
    before = published(toy / "out/toy")
    printed = avfuse("run toy.yaml --set methods=mine", status=2).stderr
    assert '"mine" is not a fusion method' in printed and published(toy / "out/toy") == before


def test_the_notebook_runs(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLES / "notebook.py"], cwd=tmp_path, text=True)
    assert float(re.search(r"surest +clean +(\S+)", printed)[1]) > 50 and "(99, 39) (99, 83)" in printed


SCRIPT = """
import importlib, sys
from pathlib import Path
from avfuse import api
import shares
from shares import lips as imported

@api.fusion_method("mine")
@api.data_files("sign.txt")
def mine(scores):
    {lines}
    return float(Path("sign.txt").read_text()) * lips * scores["video"]

def accuracy():
    settings = {{"methods": ["mine"], "conditions": ["clean"]}}
    results = api.run("toy.yaml", settings=settings, split=1, jobs={jobs}, report=False)
    print(next(row.accuracy for row in results.rows if row.method == "mine"))

if __name__ == "__main__":
    accuracy()
    for edit in sys.argv[1:]:
        Path(edit.split()[0]).write_text(edit.split(maxsplit=1)[1])
        accuracy()
"""


@pytest.mark.parametrize(
    ("lines", "jobs"),
    [("lips = shares.lips()", 1), ("lips = imported()", 2), ("from deep import LIPS as lips", 1)],
)
def test_a_script_sees_edits_to_what_its_part_imports_or_declares(toy, lines, jobs):
    Path("script.py").write_text(SCRIPT.format(lines=lines, jobs=jobs))
    Path("shares.py").write_text("from deep import LIPS\ndef lips():\n    return LIPS")
    Path("deep.py").write_text("LIPS = 1")
    Path("sign.txt").write_text("1")

    def accuracies(*edits):
        return list(map(float, subprocess.check_output([sys.executable, "script.py", *edits]).split()))

    right, wrong, right_again = accuracies("deep.py LIPS = -1", "sign.txt -1")
    assert right == right_again > 80 and wrong < 30
    Path("deep.py").write_text("LIPS = 1.0")
    assert accuracies()[0] < 30


SPY = """
from avfuse.api import fusion_method

@fusion_method("spy")
class Spy:
    def learn(self, held_out, degraded):
        utterances = [*held_out, *degraded]
        said, aligned = [], []
        for each in utterances:
            assert len(each.alignment) == each.scores.frames
            names = [each.scores.state_names[state] for state in each.alignment]
            entered = [name for name, before in zip(names, [None, *names]) if name != before]
            firsts = [name for name in entered if name.endswith("[1]") and name != "sil[1]"]
            aligned.append(" ".join(name[:-3] for name in firsts))
            said.append(" ".join(each.text))
        return {"said": said, "aligned": aligned}

    def __call__(self, scores):
        return scores["audio"]
"""


def test_a_method_learns_from_transcripts_and_aligned_states(toy, scored):
    Path("spy.py").write_text(SPY)
    options = f"--plugin spy.py --plugin {EXAMPLES}/state_weights.py --set 'methods=[spy, by-state]'"
    scored(f"{options} --set 'decode.calibrate_under={{noise: white, snr: -10}}'")
    seen, weights = (np.load(f"out/toy/models/1/fusion-{name}.npz") for name in ("spy", "by-state"))
    assert len(seen["said"]) > 16 and list(seen["said"]) == list(seen["aligned"])
    assert weights["logits"].shape == (12, 2) and weights["logits"].any() and means()["by-state"] > 95
