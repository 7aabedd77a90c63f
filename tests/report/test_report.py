import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from toy_corpus import read_rows, write_rows

from avfuse.base.conditions import Label
from avfuse.report.latex import format_latex
from avfuse.report.noise_curves import add_noise_curves
from avfuse.report.section import ReportSection
from avfuse.report.tables import Table, p_number, p_text
from avfuse.scoring.intervals import Estimate


def assert_links_to_its_files(out):
    links = re.findall(r'href="([^#][^"]*)"', (out / "report.html").read_text())
    linked = {out / unquote(link) for link in links}
    files = {p for kind in ("figures", "tables", "inspect") for p in (out / kind).rglob("*") if p.is_file()}
    assert all(path.is_file() for path in linked) and linked >= files | {*out.glob("*.csv")}
    assert any(path.suffix == ".html" for path in linked)


def test_the_report_is_one_offline_page_and_users_text_stays_text(toy, avfuse):
    rows = read_rows("list.csv")
    for row in rows:
        row["speaker"] = row["speaker"].replace("anna", "=<script>$\\frac_&</script>")
        row["text"] = row["text"].replace("one", "<b>$七_%$")
    write_rows("list.csv", rows, without=["labels"])
    conditions = "[clean, {noise: white, snr: [10, -10], name: '=<img src=x>'}, {video: freeze}]"
    options = "--set static_weights.step=0.5 --set 'methods=[audio,video,plane,agreement,oracle]'"
    avfuse(f'run toy.yaml {options} --set decode.confidence=false --set "conditions={conditions}"')

    page = Path("out/toy/report.html").read_text()
    assert not re.search(r"<script|<b>\$|<img src=x", page) and "&lt;script&gt;" in page
    assert set(re.findall(r'src="([^":]*)', page)) == {"data"}
    assert_links_to_its_files(Path("out/toy"))
    for part in (
        "What looks wrong",
        "Sentence accuracy",
        "Accuracy by word",
        "Mouth crops",
    ):
        assert part in page
    figures = {path.name for path in Path("out/toy/figures").iterdir()}
    assert {"accuracy-by-condition.pdf", "entropy-mappings.png", "static-weights.pdf"} <= figures
    oracles = [row for row in read_rows("out/toy/tables/wer.csv") if row["method"] == "oracle"]
    assert oracles and all("test data" in row["marks"] for row in oracles)
    if shutil.which("pdflatex"):
        inputs = "".join(path.read_text() for path in Path("out/toy/tables").glob("*.tex"))
        Path("paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}")
        log = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, input=""
        )
        assert log.returncode == 0 and "too large" not in log.stdout, log.stdout
    for path in [*Path("out/toy").glob("*.csv"), *Path("out/toy/tables").glob("*.csv")]:
        assert not re.search(r'(^|,)"?=', path.read_text(), re.MULTILINE), path


def test_latex_escapes_every_special_sign():
    latex = format_latex(Table("", ["a"], [[r"\input{x}$_&%#~^"]]), "a_{b}")
    assert r"\label{tab:a-7bb7d}" in latex
    assert r"\textbackslash{}input\{x\}\$\_\&\%\#\textasciitilde{}\textasciicircum{} \\" in latex


def test_the_demo_is_marked_as_synthetic_everywhere(avfuse, tmp_path):
    small = (
        "--set corpus.demo.speakers=3 --set splits.count=3 --set conditions=clean --set static_weights=null"
    )
    small += " --set 'methods=[audio, video]' --set decode.confidence=false"
    assert "synthetic" in avfuse(f"run demo {small} --out {tmp_path}").stdout
    assert "synthetic" in (tmp_path / "report.html").read_text()
    assert "Synthetic" in (tmp_path / "tables/accuracy.tex").read_text()
    for name in ("results.csv", "utterance-results.csv", "tables/by-word.csv"):
        assert all("Synthetic" in row["marks"] for row in read_rows(tmp_path / name))
    page = avfuse(f"inspect {tmp_path} {read_rows(tmp_path / 'utterances.csv')[0]['id']}").stdout.strip()
    assert "synthetic" in Path(page).read_text()
    assert "Synthetic" in avfuse(f"compare {tmp_path} {tmp_path} --method audio --method-b video").stdout


def test_a_large_latex_table_keeps_every_cell_and_one_label():
    rows = [[f"row{r}", *(f"cell{r}x{c}y" for c in range(20))] for r in range(60)]
    latex = format_latex(Table("", ["", *map(str, range(20))], rows), "large")
    assert latex.count(r"\label") == 1 and latex.count(r"\begin{table*}") > 1
    assert all(latex.count(cell) == 1 for row in rows for cell in row[1:])


@pytest.mark.parametrize("p", [0.0, 1e-200, 4e-5, 0.0004, 0.001, 0.03])
def test_no_p_reads_as_zero(p):
    assert float(p_number(p)) > 0 and not p_number(p).startswith("0.0000") and p_text(p) != "0.000"


def test_echoes_and_delays_are_at_several_levels_are_drawn_as_curves(tmp_path):
    names = ["clean", "offset@0.1", "offset@-0.1", "reverb@0.3", "telephone"]
    found = Estimate(np.full((5, 1), 50.0), np.ones((5, 1)))
    with ReportSection(tmp_path) as section:
        add_noise_curves(section, "accuracy", "", list(map(Label, names)), ["coupled"], found, "accuracy")
    assert {path.stem for path in tmp_path.glob("figures/*")} == {"accuracy-offset", "accuracy-by-condition"}


def test_only_methods_that_ran_have_figures(toy_source):
    names = {path.stem for path in (toy_source / "out/toy/figures").iterdir()}
    assert "confusions-agreement" in names and not {"entropy-mappings", "static-weights"} & names


def test_the_counts_of_utterances_and_the_error_rates_add_up_to_the_results(toy_source):
    out = toy_source / "out/toy"
    utterances, rates = read_rows(out / "utterance-results.csv"), read_rows(out / "tables/wer.csv")
    assert len(utterances) == 24 * 4
    for row in read_rows(out / "results.csv"):
        own = [u for u in utterances if u["method"] == row["method"] and row["split"] in (u["split"], "mean")]
        assert [sum(int(u[key]) for u in own) for key in "NHSDI"] == [int(row[key]) for key in "NHSDI"]
        if row["split"] == "mean":
            (rate,) = (each for each in rates if each["method"] == row["method"])
            assert float(rate["WER"]) == pytest.approx(100 - float(row["accuracy"]), abs=0.011)
            assert sum(float(rate[key]) for key in "SDI") == pytest.approx(float(rate["WER"]), abs=0.02)


def test_the_table_is_printed_before_any_figure_is_drawn(toy, avfuse):
    shutil.rmtree(next(Path("out/toy/.avfuse/cache").glob("write_page-*")))
    output = avfuse("run toy.yaml").output
    assert output.index("Word accuracy") < output.index("report: ")


def test_a_sweep_is_compared_on_the_one_split_that_is_finished(toy, avfuse):
    Path("sweep.yaml").write_text(
        "include: toy.yaml\nmethods: audio\ndecode: {confidence: false}\nsweep: {model.states: [3, 4]}"
    )
    printed = avfuse("run sweep.yaml --out out/toy --split 2").stdout
    assert printed.split()[:4] == ["condition", "model.states", "audio", "parameters"]
    assert "on split 2 only" in printed and Path("out/toy/figures/sweep-clean.pdf").exists()
    assert_links_to_its_files(Path("out/toy"))
    small, large = rows = read_rows("out/toy/sweep.csv")
    assert [row["model.states"] for row in rows] == ["3", "4"]
    assert [row["accuracy"] for row in rows] == [row["accuracy"] for row in read_rows("out/toy/results.csv")]
    assert float(small["low"]) < float(small["accuracy"]) <= float(small["high"])
    # A further state for each of three words: two Gaussians, of 39 and 6 columns, and two transitions.
    assert int(large["parameters"]) - int(small["parameters"]) == 3 * (2 * 39 + 1 + 2 * 6 + 1 + 2)
    assert float(large["train_seconds"]) > 0
    variants = "--variant 'sweep;model.states=3' --variant-b model.states=4"
    assert "same 8 utterances" in avfuse(f"compare out/toy out/toy {variants}").stdout


def test_the_oracle_shows_with_one_split_and_is_not_among_the_bold(toy, avfuse):
    options = "--set 'methods=[audio, oracle]' --set static_weights.step=0.5"
    assert "oracle" in avfuse(f"run toy.yaml {options} --split 1").stdout.splitlines()[1]
    audio, oracle = read_rows("out/toy/results.csv")
    assert (oracle["method"], oracle["split"]) == ("oracle", "1") and "test data" in oracle["marks"]
    assert float(oracle["accuracy"]) >= float(audio["accuracy"])
    assert "Not all splits" in Path("out/toy/tables/best-static-weights.tex").read_text()
    avfuse(f"run toy.yaml {options}")
    latex = Path("out/toy/tables/accuracy.tex").read_text()
    assert latex.count(r"\textbf") == 1
    for text in (latex, Path("out/toy/report.html").read_text()):
        assert (
            "The best in each row, apart from the oracle, is bold." in text and "Not all splits" not in text
        )


def test_a_model_that_was_adapted_beforehand_is_marked_everywhere(toy, avfuse):
    write_rows("anna.csv", read_rows("list.csv")[:4])
    avfuse("adapt out/toy/models/1 anna.csv --to anna")
    assert "adapted to one speaker" in avfuse("run toy.yaml --set trained=anna --out new").stdout
    assert "adapted to one speaker" in Path("new/report.html").read_text()
    for name in ("results.csv", "utterance-results.csv", "tables/wer.csv", "tables/accuracy.tex"):
        assert "Adapted to one speaker" in Path("new", name).read_text()
    assert "B: Adapted to one speaker" in " ".join(avfuse("compare out/toy new").stdout.split())
