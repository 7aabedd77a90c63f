import re
from pathlib import Path

from toy_corpus import read_rows, write_rows

from avfuse.report.tables import Table


def test_the_report_is_one_offline_page_and_users_text_stays_text(toy, avfuse):
    rows = read_rows("list.csv")
    for row in rows:
        row["speaker"] = row["speaker"].replace("anna", "=<script>$\\frac_&</script>")
        row["text"] = row["text"].replace("one", "<b>$七_%$")
    write_rows("list.csv", rows, without=["labels"])
    conditions = "[clean, {noise: white, snr: [10, -10], name: '=<img src=x>'}, {video: freeze}]"
    options = "--set static_weights.step=0.5 --set 'methods=[audio,video,plane,agreement,oracle]'"
    avfuse(f'run toy.yaml {options} --set "conditions={conditions}"')

    page = Path("out/toy/report.html").read_text()
    assert not re.search(r"<script|<b>\$|<img src=x", page) and "&lt;script&gt;" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]{1,9})', page))
    for part in (
        "Figure 1",
        "Figure 2",
        "Figure 3",
        "Table 1",
        "Confusions",
        "Mouth crops",
        "chosen on the test data",
    ):
        assert part in page
    figures = {path.name for path in Path("out/toy/figures").iterdir()}
    assert {"figure3-accuracy.pdf", "figure3-accuracy.png"} <= figures
    for path in [Path("out/toy/results.csv"), *Path("out/toy/tables").glob("*.csv")]:
        assert not re.search(r'(^|,)"?=', path.read_text(), re.MULTILINE), path


def test_latex_escapes_every_special_sign():
    latex = Table("", ["a"], [[r"\input{x}$_&%#~^"]]).latex()
    assert r"\textbackslash{}input\{x\}\$\_\&\%\#\textasciitilde{}\textasciicircum{} \\" in latex


def test_the_demo_is_marked_as_synthetic_everywhere(avfuse, tmp_path):
    small = (
        "--set corpus.demo.speakers=3 --set splits.count=3 --set conditions=clean --set static_weights=null"
    )
    assert "synthetic" in avfuse(f"run demo {small} --out {tmp_path}").stdout
    assert "synthetic" in (tmp_path / "report.html").read_text()
    assert "Synthetic" in (tmp_path / "tables/accuracy.tex").read_text()
