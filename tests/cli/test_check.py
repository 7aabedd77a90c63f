from pathlib import Path
from xml.etree import ElementTree

import pytest
from toy_corpus import read_rows, write_rows

HEADER = "variant,method,noise,snr,video,split,N,H,S,D,I,accuracy\n"
ROWS = "<r|1>,audio,white,-10,clean,1,9,9,0,0,0,80.00\n<r|1>,audio,white,-10,clean,mean,9,9,0,0,0,90.10\n"


@pytest.fixture
def check(avfuse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    Path("out/results.csv").write_text(HEADER + ROWS)

    def check(baseline, options="", status=0):
        Path("base.csv").write_bytes(baseline.encode())
        return avfuse(f"check out --against base.csv {options}", status=status)

    return check


@pytest.mark.parametrize(
    ("old", "new", "options", "status"),
    [
        ("90.10", "90.60", "", 0),
        ("90.10", "90.61", "", 1),
        ("90.10", "92", "--tolerance 2", 0),
        ("90.10", "50", "", 0),
        ("80.00", "99", "", 0),
        ("clean,1,", "clean,2,", "", 1),
        ("audio", "video", "", 1),
    ],
)
def test_only_a_fallen_mean_or_a_missing_row_fails(check, old, new, options, status):
    printed = check(HEADER + ROWS.replace(old, new), options, status).stdout
    assert ("white -10 dB" in printed) == bool(status)


def test_a_baseline_as_a_spreadsheet_saves_it(check):
    saved = "\ufeffBaseline\r\n" + (HEADER.upper() + ROWS).replace(",", ";").replace(".", ",").replace(
        "\n", "\r\n"
    )
    check(saved.replace("-10", "-10,0"))
    check(saved.replace("90,10", "95"), status=1)


def test_a_check_that_could_not_fail_is_refused(check, avfuse):
    assert "no mean" in check(HEADER, status=1).stderr
    assert "own table" in avfuse("check out --against out/results.csv", status=1).stderr


def test_junit_and_markdown(check):
    check(HEADER + ROWS.replace("90.10", "95"), "--junit ci/check.xml --markdown ci/check.md", 1)
    (case,) = ElementTree.parse("ci/check.xml").getroot()
    assert case.get("name").startswith("<r|1>") and "-4.90" in case.find("failure").get("message")
    assert r"| \<r\|1\>, audio" in Path("ci/check.md").read_text()


@pytest.mark.parametrize("split", ["1", "mean"])
def test_another_test_set_fails(check, split):
    baseline = HEADER + ROWS.replace(f"{split},9,", f"{split},27,")
    assert "another test set: 9 words against 27" in check(baseline, status=1).stdout


def test_a_baseline_may_keep_only_the_keys_and_the_accuracy(check):
    check("variant,method,noise,snr,video,split,accuracy\n<r|1>,Audio,White,-10,Clean,Mean,90\n")


@pytest.mark.parametrize("name", ["<r|1>", "audio", "white"])
def test_names_that_differ_only_by_case_stay_apart(check, name):
    other = ROWS.replace(name, name.upper())
    Path("out/results.csv").write_text(HEADER + ROWS.replace("90.10", "50") + other)
    assert "1 of 2 figures" in check(HEADER + ROWS + other, status=1).stdout
    check(HEADER + other)
    Path("out/results.csv").write_text(HEADER + other)
    assert "missing" in check(HEADER + ROWS + other, status=1).stdout


def test_a_variant_is_not_matched_by_one_in_another_case(check):
    assert "missing" in check(HEADER + ROWS.replace("<r", "<R"), status=1).stdout


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("out --against empty.csv", 1),
        ("out --against absent.csv", 2),
        ("absent --against base.csv", 2),
        (". --against base.csv", 1),
        ("out", 2),
        ("out --against base.csv --tolerance -1", 2),
        ("out --against base.csv --tolerance nan", 2),
        ("out --against base.csv --tolerence 1", 2),
    ],
)
def test_no_passed_summary_survives_an_error(check, avfuse, line, status):
    outputs = "--junit check.xml --markdown out/check.md"
    check(HEADER + ROWS, outputs)
    Path("empty.csv").touch()
    avfuse(f"check {line} {outputs}", status=status)
    assert ElementTree.parse("check.xml").find("testcase/error") is not None
    summary = Path("out/check.md").read_text()
    assert "**failed**" in summary and "passed" not in summary


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
@pytest.mark.parametrize(
    "name",
    ["base.csv", "link/base.csv", "hard.csv", "good/networks.csv", "out/results.csv", "out/models/1/dict"],
)
def test_no_summary_overwrites_a_baseline_or_a_result(check, option, name):
    Path("good").mkdir()
    Path("good/results.csv").write_text(HEADER + ROWS)
    check(HEADER + ROWS)
    Path("link").symlink_to(".")
    Path("hard.csv").hardlink_to("base.csv")
    check(HEADER + ROWS, f"--against good/results.csv {option} {name}", 2)
    assert not Path(name).exists() or Path(name).read_text() == HEADER + ROWS


def test_a_mistyped_option_does_not_expose_the_baseline(check, avfuse):
    check(HEADER + ROWS)
    avfuse("check out --agianst base.csv --markdown base.csv", status=2)
    assert Path("base.csv").read_text() == HEADER + ROWS


def test_the_two_summaries_need_two_files(check):
    assert "both name it" in check(HEADER + ROWS, "--junit same --markdown out/../same", 2).stderr


@pytest.mark.parametrize("change", ["nothing", "order", "ids", "words"])
def test_two_test_sets_of_one_size_are_told_apart(toy, avfuse, scored, change):
    rows = read_rows("list.csv")
    if change == "order":
        rows.reverse()
    elif change == "ids":
        rows[0]["id"] = "anna00"
    elif change == "words":
        rows[0]["text"] = " ".join(reversed(rows[0]["text"].split()))
    write_rows("other.csv", rows, without=["labels"])
    scored("--corpus other.csv --out other")
    is_other = change in ("ids", "words")
    printed = avfuse("check other --against out/toy/results.csv --tolerance 100", status=is_other).stdout
    assert ("another test set: its utterances" in printed) == is_other
    write_rows("older.csv", read_rows("out/toy/results.csv"), without=["test_set"])
    avfuse("check other --against older.csv --tolerance 100")


def test_a_study_is_told_from_one_on_another_test_set(check):
    table = "variant,network,noise,snr,test,class_rate,word,test_set\ns,A,clean,,90,90,90,t1\n"
    Path("out/networks.csv").write_text(table)
    check(table.replace("t1", "T1"))
    assert "another test set" in check(table.replace("t1", "t2"), status=1).stdout
