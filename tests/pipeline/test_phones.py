"""Phones as the units of a run, classes in the score, and words that are spelled by their letters."""

import json
from pathlib import Path

import pytest
from toy_corpus import means, read_rows, write_rows

from avfuse.base.errors import AvfuseError
from avfuse.htk.formats.dictionary import read_dictionary
from avfuse.pipeline.data.dictionary import pronunciations
from avfuse.pipeline.data.letters import letters_of
from avfuse.recipe.variants import load_variants
from avfuse.scoring.classes import folded, read_classes

# X-SAMPA, in which case and signs tell phones apart. "two" has its likelier pronunciation second.
SAMPA = "one S s\ntwo 0.2 S {\ntwo 0.8 @ r\\\nthree { 1\n"
PHONES = {"S", "s", "@", "r\\", "{", "1"}
SOUND = "--set video=null --set methods=audio"
OF_PHONES = "--set model.dictionary=sampa.dic --set decode.network=phones --set decode.penalty=0"
OF_PHONES += " --set decode.language_scale=5"


@pytest.fixture
def sampa(toy):
    Path("sampa.dic").write_text(SAMPA)


def test_a_run_counts_phones_and_says_so_everywhere(avfuse, sampa):
    words = means(column="N")["audio"]
    printed = avfuse(f"run toy.yaml {OF_PHONES} {SOUND} --out phones").stdout
    assert "Phone accuracy" in printed
    assert means("phones", "N")["audio"] == 2 * words and means("phones")["audio"] > 90
    assert {row["marks"] for row in read_rows("phones/results.csv")} == {"Phones, not words"}
    assert {row["phone"].lstrip("'") for row in read_rows("phones/tables/by-phone.csv")} == PHONES
    page = Path("phones/report.html").read_text()
    assert "Phone error rate" in page and "word accuracy" not in page.lower()
    assert "Wrong phones" in Path(avfuse("inspect phones anna0").stdout.split()[-1]).read_text()
    assert "Phone accuracy" in avfuse("compare phones phones").stdout
    assert "units" in avfuse("compare phones out/toy", status=1).stderr
    assert "another test set" in avfuse("check phones --against out/toy/results.csv", status=1).stdout

    said = next(row["text"] for row in read_rows("phones/utterances.csv") if row["id"] == "anna0").lstrip("'")
    assert said in avfuse("recognize phones/models/1 anna0.mkv").stdout
    assert "S s" in avfuse("recognize phones/models/1 anna0.mkv --align 'S s'").stdout

    write_rows("anna.csv", read_rows("list.csv")[:2], without=["labels"])
    assert "recognises phones" in avfuse("adapt phones/models/1 anna.csv --to adapted", status=1).stderr

    tested = f"run toy.yaml {SOUND} --set trained=phones/models/1 --out tested"
    assert "Give the model.dictionary" in avfuse(tested, status=1).stderr
    assert "Phone accuracy" in avfuse(f"{tested} --set model.dictionary=sampa.dic").stdout
    assert means("tested", "N")["audio"] == 2 * words and means("tested")["audio"] > 90
    wrong = avfuse(f"run toy.yaml {OF_PHONES} --set trained=out/toy/models/1 --out tested", status=2)
    assert "recognises words" in wrong.stderr


def test_triphones_recognise_phones(scored, sampa):
    scored(f"{OF_PHONES} {SOUND} --set 'model.triphones={{gain: 10, frames: 5}}'")
    assert means()["audio"] > 90


def test_a_language_model_of_phones_keeps_their_spelling(avfuse, scored, sampa):
    def write(names):
        lines = "".join(f"-0.9 {name}\n" for name in ["<s>", "</s>", *sorted(names)])
        Path("phones.lm").write_text(f"\\data\\\nngram 1={len(names) + 2}\n\n\\1-grams:\n{lines}\n\\end\\\n")

    options = f"{OF_PHONES} {SOUND} --set decode.language_model=phones.lm"
    write(PHONES - {"S"})
    assert 'lacks 1 of the 6 phones, such as "S"' in avfuse(f"run toy.yaml {options}", status=1).stderr
    write(PHONES)
    scored(options)
    assert means()["audio"] > 90


def test_without_a_dictionary_the_labels_are_phones(scored, toy):
    words = means(column="N")["audio"]
    assert "labels are taken to be phones" in scored(f"{SOUND} --set decode.network=phones")
    assert means(column="N")["audio"] == words and means()["audio"] > 90


@pytest.mark.parametrize("network", ["loop", "phones"])
def test_faults_of_the_dictionary_come_together_before_any_recording_is_decoded(avfuse, toy, network):
    Path("short.dic").write_text("one w ah n\nthre th r iy\n")
    options = f"--set model.dictionary=short.dic --set decode.network={network} --out fresh"
    said = avfuse(f"run toy.yaml {options}", status=1).stderr
    assert '"two" has no model' in said and '"three" has no model' in said and 'has "thre"' in said
    assert not list(Path("fresh").glob(".avfuse/cache/*"))


def test_a_map_folds_every_count_without_decoding_again(avfuse, scored, toy):
    options = "--set 'methods=[audio, video, oracle]'"
    # One test transcript is wrong, which makes substitutions until its words are of one class.
    rows = read_rows("list.csv")
    wrong = next(row for row in rows if "one" in row["text"])
    wrong["text"] = wrong["text"].replace("one", "two")
    write_rows("list.csv", rows, without=["labels"])
    scored(options)
    before = read_rows("out/toy/results.csv")
    Path("map.csv").write_text("\ufeffWord,Class\r\nONE,x\r\ntwo,x\r\nthree,sil\r\n", encoding="utf-8")
    told = avfuse(f"run toy.yaml {options} --set scoring.map=map.csv")
    assert "train:" not in told.stderr and "decode:" not in told.stderr and "by map.csv" in told.stdout
    kept = sum(word != "three" for row in read_rows("list.csv") for word in row["text"].split())
    after = [row for row in read_rows("out/toy/results.csv") if row["split"] == "mean"]
    assert any(row["S"] != "0" for row in before)
    assert [(row["method"], row["N"], row["S"]) for row in after] == [
        (method, str(kept), "0") for method in ("audio", "video", "oracle")
    ]
    assert all(row["marks"].startswith("Folded into 1 class") for row in after)
    assert {row["word"] for row in read_rows("out/toy/tables/by-word.csv")} == {"x"}
    assert "Folded" in avfuse("compare out/toy out/toy").stdout
    assert "has changed" not in avfuse("inspect out/toy anna0").stderr


def test_units_that_a_map_lacks_are_refused_or_kept(avfuse, toy):
    Path("map.txt").write_text("one TWO\n")
    refused = avfuse("score toy.yaml --set scoring.map=map.txt", status=1).stderr
    assert "no class for 2 of the 3 words: three two" in refused
    avfuse("score toy.yaml --set scoring.map=map.txt --set scoring.others=keep")
    assert json.loads(Path("out/toy/hypotheses/1/classes.json").read_text()) == {"one": "two"}


@pytest.mark.parametrize(
    ("text", "units", "classes"),
    [
        ("aa V\np B\n", "AA1 AA0 P", "V V B"),
        ("phone\tviseme\nAA\tV\nAA1\tW\n", "AA1 AA0", "W V"),
        ('# note\n"p";"lips shut";\n;\nq;SIL\n', "p q p", "lips shut lips shut"),
        ('s A\n"a V\n', 's S "a', "A S V"),
        ("My map\nviseme,note,phone\nE,shut,p\nG,,f\n", "p f", "E G"),
        ("S A\ns B\n", "S s", "A B"),
        ("ao aa\n", "AO AA", "AA AA"),
    ],
)
def test_a_map_of_phones_is_read_as_it_is_saved(tmp_path, text, units, classes):
    (tmp_path / "map").write_text(text)
    found = read_classes(tmp_path / "map", set(units.split()), are_phones=True)
    assert " ".join(folded(units.split(), found)) == classes


@pytest.mark.parametrize(
    ("text", "fault"), [("p B\nB p b m\n", "line 2"), ("p B\nP C\np C\n", "in line 1"), ("\n", "empty")]
)
def test_a_wrong_map_is_refused(tmp_path, text, fault):
    (tmp_path / "map").write_text(text)
    with pytest.raises(AvfuseError, match=fault):
        read_classes(tmp_path / "map", {"p"}, are_phones=True)


@pytest.mark.parametrize(
    ("word", "letters"),
    [
        ("quell'è-là", "q u e l l è l à"),
        ("q\u0303a", "q\u0303 a"),
        ("किताब", "कि ता ब"),
        ("c++", "c u002b u002b"),
        ("[cough]", "[cough]"),
    ],
)
def test_letters(word, letters):
    assert letters_of(word) == tuple(letters.split())


def test_letters_spell_the_training_side_and_the_vocabulary_but_no_test_word(avfuse, scored, toy):
    names = {"one": "да-1", "two": "l'é+", "three": "ξψ"}
    rows = [row | {"text": " ".join(map(names.get, row["text"].split()))} for row in read_rows("list.csv")]
    rows[0]["text"] = "ψξ да-1"
    write_rows("list.csv", rows, without=["labels"])
    options = f"{SOUND} --set model.dictionary=letters --set model.triphones=true --split 1"
    assert '"ψξ" is tested in split 1' in avfuse(f"run toy.yaml {options}", status=1).stderr
    scored(f"{options} --set splits.unseen_words=score --set decode.language_model=bigram")
    assert {*read_dictionary(Path("out/toy/models/1/dict"))} == {*names.values(), "sil"}
    assert float(read_rows("out/toy/results.csv")[0]["accuracy"]) > 80
    avfuse(f"""train toy.yaml {options} --set "vocabulary=[{", ".join(names.values())}, ψξ]" """)
    assert "ψξ" in read_dictionary(Path("out/toy/models/1/dict"))


def test_files_beside_the_corpus_are_found_in_later_commands_too(avfuse, sampa, monkeypatch):
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("r.yaml").write_text('video: null\nsplits: {count: 3}\nmodel: {dictionary: "{corpus}/sampa.dic"}\n')
    assert "--corpus" in avfuse("prepare r.yaml", status=2).stderr
    avfuse("prepare r.yaml --corpus ../list.csv")
    assert "as in the last run" in avfuse("prepare r.yaml").stderr
    assert "{corpus}/an4.dic" in avfuse("init an4").stdout
    assert "an4.dic" in avfuse("prepare an4 --corpus ..", status=2).stderr


def test_the_shipped_visemes_cover_the_dictionary_of_grid():
    (variant,) = load_variants("grid-phones", ["include=visemes"])
    lexicon = pronunciations(variant.recipe.model.dictionary)
    phones = {phone for ways in lexicon.values() for way in ways for phone in way.models}
    classes = read_classes(variant.recipe.scoring.map, phones, are_phones=True)
    assert len(lexicon) == 51 and classes.keys() == phones and len({*classes.values()}) == 12
