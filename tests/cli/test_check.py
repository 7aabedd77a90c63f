from pathlib import Path
from xml.etree import ElementTree

import pytest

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
